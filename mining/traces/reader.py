"""Runs parsers over a text: scans once for all their triggers, and offers each hit to them in order."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from mining.text.lines import Line, Lines
from mining.text.scanner import Scanner
from mining.traces.parser import Finding, Parsed, Parser


class Reader:
    """Where several parsers want a line, the first that understands it has it."""

    def __init__(self, parsers: Sequence[Parser]) -> None:
        self._parsers = parsers
        self._scanner = Scanner([parser.triggers for parser in parsers])

    def read(self, lines: Lines) -> Iterator[Finding]:
        numbers, indexes = self._scanner.hits(lines)
        consumed: dict[str, Line] = {}
        at = 0
        while at < len(numbers):
            end = bisect_right(numbers, numbers[at], at)
            parts = lines.at(numbers[at])
            for line in parts:
                if line.stream in consumed and line <= consumed[line.stream]:
                    continue
                wanting = indexes[at:end] if len(parts) == 1 else self._scanner.groups_in(line.prefix + line.text)
                if parsed := self._first_parse(wanting, lines, line):
                    consumed[line.stream] = consumed[parsed.last.stream] = parsed.last
                    yield from _from_stream(parsed.findings, line.stream)
                    if not line.stream and parsed.is_solid:
                        end = bisect_left(numbers, parsed.last.number, end)
            at = end

    def _first_parse(self, indexes: list[int], lines: Lines, line: Line) -> Parsed | None:
        for index in indexes:
            if parsed := self._parsers[index].parse(lines, line):
                return parsed
        return None


def _from_stream(findings: Sequence[Finding], stream: str) -> Sequence[Finding]:
    return [finding._replace(stream=stream + finding.stream) for finding in findings] if stream else findings
