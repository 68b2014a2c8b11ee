"""Runs parsers over a text: scans once for all their triggers, and offers each hit to them in order."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from mining.text.lines import Line, Lines
from mining.text.scanner import HitFinder, Scanner
from mining.traces.parser import Finding, Parsed, Parser, moved


class Reader:
    """Where several parsers want a line, the first that understands it has it."""

    def __init__(self, parsers: Sequence[Parser]) -> None:
        self._parsers = parsers
        self._scanner = Scanner([parser.triggers for parser in parsers])
        self._in_passage = lru_cache(maxsize=1024)(lambda passage: tuple(self.read(Lines(passage))))

    def read(self, lines: Lines) -> Iterator[Finding]:
        hits = HitFinder(self._scanner, lines)
        consumed: dict[str, Line] = {}
        after = 1
        while hit := hits.first_from(after):
            number, wanting = hit
            parts, after = lines.at(number), number + 1
            for line in parts:
                if line.stream in consumed and line <= consumed[line.stream]:
                    continue
                if len(parts) > 1:
                    wanting = self._scanner.groups_in(line.prefix + line.text)
                for parsed in self._parses(wanting, lines, line):
                    consumed[line.stream] = consumed[parsed.last.stream] = parsed.last
                    yield from _from_stream(parsed.findings, line.stream)
                    if parsed.output is not None and not line.stream:
                        after = max(after, parsed.output.stop)
                        yield from self._in_output(lines, parsed.output) if parsed.output else ()

    def _parses(self, indexes: list[int], lines: Lines, line: Line) -> Iterator[Parsed]:
        """What the first willing parser reads, and the passages that follow at once, as a test report's do."""
        parsed = None
        for index in indexes:
            parse = self._parsers[index].parse
            if parsed := parse(lines, line):
                break
        while parsed:
            yield parsed
            if line.stream or parsed.output is None or parsed.output.stop > len(lines):
                return
            line = lines.at(parsed.output.stop)[0]
            parsed = None if line.stream else parse(lines, line)

    def _in_output(self, lines: Lines, output: range) -> list[Finding]:
        """Thousands of tests may print the same, so each distinct passage is read only once."""
        found = self._in_passage(lines.raw(output.start, output.stop - 1))
        return [Finding(moved(trace, output.start - 1), standing, stream) for trace, standing, stream in found]


def _from_stream(findings: Sequence[Finding], stream: str) -> Sequence[Finding]:
    return [finding._replace(stream=stream + finding.stream) for finding in findings] if stream else findings
