"""Python's doctest, also under Sphinx: a failure for each example."""

import re
from dataclasses import replace
from itertools import takewhile

from mining.text.lines import Line, Lines
from mining.traces.nearby import ahead, first_match, frame_of, joined, spanning
from mining.traces.parser import Parsed, Parser, one
from mining.traces.python.traceback import read_chain

FORMAT = "doctest"

_PLACE = re.compile(r'File "(?P<file>[^"]+)", line (?:(?P<line>\d{1,9})|\?), in (?P<test>\S+)$')
_REPORT = re.compile(r"    |(?:Expected|Got)(?::| nothing)$|Exception raised:$|Differences \(")
_RAISED = re.compile("Exception raised:$")
_LONGEST_REPORT = 200


def _parse(lines: Lines, line: Line) -> Parsed | None:
    found, below = _PLACE.match(line.text), ahead(lines, line, _LONGEST_REPORT)
    if not found or next(below, line).text != "Failed example:":
        return None
    if not (report := list(takewhile(lambda each: _REPORT.match(each.text), below))):
        return None
    last = report[-1]
    if (raised := first_match(_RAISED, report)) and raised[0] != last:
        trace, last = read_chain(lines, report[report.index(raised[0]) + 1])
    else:
        said = joined(each.text for each in report)
        trace = spanning(FORMAT, line, last, error=report[0], message=said, frames=[frame_of(found)])
    trace = replace(trace, line_start=line.number, line_end=last.number, test_id=found["test"])
    return one(trace, last, "fatal")


EXAMPLE = Parser(FORMAT, (r'^File "[^"]+", line [\d?]+, in ',), _parse)
