"""The failure reports of unittest and nose, and their closing line."""

import re
from dataclasses import replace
from itertools import islice

from mining.records import Trace
from mining.text.lines import Line, Lines
from mining.traces.parser import Parsed, Parser, one
from mining.traces.python.traceback import read_chain

FORMAT = "unittest"
# The format of a test runner's closing count.
TOTALS = "totals"

_TITLE = re.compile(r"\s*(FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]+s\])?: (\S.*)")
_METHOD = re.compile(r"(\w+) \(([\w.]+)\)(.*)")
_RULE = re.compile(r"\s*(?:-{20,}|={20,})$")
_TOTALS = re.compile(r"FAILED \((?:\w[\w ]*=\d+(?:, )?)+\)$")


def parse(lines: Lines, line: Line) -> Parsed | None:
    if _TOTALS.match(line.text):
        number = line.number
        totals = Trace(format=TOTALS, line_start=number, line_end=number, error_line=number, message=line.text)
        return one(totals, line, "fatal", "that")
    title = _TITLE.match(line.text)
    first = _report_start(lines, line, title[2]) if title else None
    if not title or not first:
        return None
    trace, last = read_chain(lines, first)
    if title[1] == "UNEXPECTED SUCCESS":
        trace, last = (
            replace(trace, error_type="UnexpectedSuccess", message="", frames=(), chain=(), error_line=line.number),
            line,
        )
    elif trace.error_type is None and not trace.frames:
        return None
    found = replace(trace, format=FORMAT, line_start=line.number, line_end=last.number, test_id=test_id_of(title[2]))
    return one(found, last, "fatal", "why" if found.error_type else "that")


def _report_start(lines: Lines, title: Line, name: str) -> Line | None:
    """The line under the title's rule. A docstring may lie between, and Markdown eats the rule."""
    below = [line for line in islice(lines.after(title), 8) if line.text][:3]
    for index, line in enumerate(below):
        if _RULE.match(line.text) and "-" in line.text:
            first = below[index + 1] if index + 1 < len(below) else line
            # Any program may print an error in words of its own above a rule.
            is_test = _METHOD.match(name) or " " not in name or first is line or "Traceback" in first.text
            return first if is_test else None
        if line.text.lstrip().startswith("Traceback") and (
            _METHOD.match(name) or re.fullmatch(r"[\w.]*test[\w.]*", name)
        ):
            return line
    return title if title.text.startswith("UNEXPECTED") else None


def test_id_of(name: str) -> str:
    """`module.Class.method`, which Python 3.11 prints whole and older ones in two parts."""
    method = _METHOD.match(name)
    if not method:
        return name
    whole = method[2] if method[2].endswith("." + method[1]) else f"{method[2]}.{method[1]}"
    return whole + method[3]


PARSER = Parser(FORMAT, (r"(FAIL|ERROR|UNEXPECTED SUCCESS)( \[[\d.]+s\])?: ", r"FAILED \("), parse)
