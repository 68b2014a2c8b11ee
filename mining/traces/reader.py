"""Runs parsers over a text: scans once for all their triggers, and offers each hit to them in order."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from mining.text.lines import Lines
from mining.text.scanner import Scanner
from mining.traces.parser import Finding, Parser


class Reader:
    """Where several parsers want a line, the first that understands it has it."""

    def __init__(self, parsers: Sequence[Parser]) -> None:
        self._parse = [parser.parse for parser in parsers]
        self.scanner = Scanner([parser.triggers for parser in parsers])

    def read(self, lines: Lines) -> Iterator[Finding]:
        numbers, wanting = (found.tolist() for found in lines.hits(self.scanner))
        consumed: dict[str, int] = {}
        at = 0
        while at < len(numbers):
            line = lines.at(numbers[at])
            parsed = line.number > consumed.get(line.process, 0) and self._parse[wanting[at]](lines, line)
            at += 1
            if not parsed:
                continue
            consumed[line.process] = parsed.last
            if line.process:
                # A logger may stamp only the first line of a message, and the rest then look like its parent's.
                consumed[lines.at(parsed.last).process] = parsed.last
                yield from (each._replace(process=line.process + each.process) for each in parsed.findings)
            else:
                yield from parsed.findings
            if not lines.has_prefix_between(line.number, parsed.last):
                at = bisect_right(numbers, parsed.last, at)
