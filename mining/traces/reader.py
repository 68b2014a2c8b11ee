"""Runs parsers over a text: scans once for all their triggers, and offers each hit to them in order."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache

from mining.text.lines import Line, Lines
from mining.text.scanner import Scanner
from mining.traces.parser import Finding, Parsed, Parser, moved


class Reader:
    """Where several parsers want a line, the first that understands it has it."""

    def __init__(self, parsers: Sequence[Parser]) -> None:
        self._parsers = parsers
        self._scanner = Scanner([parser.triggers for parser in parsers])
        self._in_passage = lru_cache(maxsize=1024)(lambda passage: tuple(self.read(Lines(passage))))

    def read(self, lines: Lines) -> Iterator[Finding]:
        numbers, indexes = self._scanner.hits(lines)
        consumed: dict[str, Line] = {}
        at = 0
        while at < len(numbers):
            end = bisect_right(numbers, numbers[at], at)
            parts, wanting = lines.at(numbers[at]), indexes[at:end]
            for line in parts:
                if line.stream in consumed and line <= consumed[line.stream]:
                    continue
                if len(parts) > 1:
                    wanting = self._scanner.groups_in(line.prefix + line.text)
                if not (parsed := self._first_parse(wanting, lines, line)):
                    continue
                consumed[line.stream] = consumed[parsed.last.stream] = parsed.last
                yield from _from_stream(parsed.findings, line.stream)
                if parsed.output is not None and not line.stream:
                    first, end = (bisect_left(numbers, edge, end) for edge in (parsed.output.start, parsed.output.stop))
                    if first < end:
                        yield from self._in_output(lines, parsed.output)
            at = end

    def _first_parse(self, indexes: list[int], lines: Lines, line: Line) -> Parsed | None:
        for index in indexes:
            if parsed := self._parsers[index].parse(lines, line):
                return parsed
        return None

    def _in_output(self, lines: Lines, output: range) -> list[Finding]:
        """Thousands of tests may print the same, so each distinct passage is read only once."""
        found = self._in_passage(lines.raw(output.start, output.stop - 1))
        return [Finding(moved(trace, output.start - 1), standing, stream) for trace, standing, stream in found]


def _from_stream(findings: Sequence[Finding], stream: str) -> Sequence[Finding]:
    return [finding._replace(stream=stream + finding.stream) for finding in findings] if stream else findings
