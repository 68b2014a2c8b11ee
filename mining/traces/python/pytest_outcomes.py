"""The lines on which pytest names a failed test, and the banners that divide a run."""

import re
from itertools import islice

from mining.records import Trace
from mining.text.lines import Line, Lines
from mining.traces.parser import Parsed, Parser, one
from mining.traces.python.exceptions import MESSAGE_CHARS, Stated, exception_in

OUTCOME = "pytest-outcome"
BANNER = "pytest-banner"
_ID_LINES = 40

_SUMMARY = re.compile(
    r"\s*(?:\[(gw\d+)\] (?:\[ *\d+%\] )?)?(FAILED|ERROR|RERUN|SUBFAIL(?:ED)?(?:[\[(].*?[\])])?) "
    r"(?:\[[\d.]+s\] )?([^\s:]+\.py(?:::.*| - .*|$))"
)
_VERBOSE = re.compile(
    r"([^\s:]+\.py::\S.*?)(?: <- \S+)? (FAILED|ERROR|RERUN|\('RERUN', .*?\))(?: \[[\d.]+s\])?(?: +\[ *\d+%\])?$"
)
_BANNER = re.compile(
    r"={3,} (test session starts|FAILURES|ERRORS|RERUNS|X?PASSES|XFAILURES|short test summary info) ={3,}$"
)
_TOTALS = re.compile(
    r"(?:=+ )?((?:\d+ [a-z]+(?: [a-z]+)?, )*\d+ [a-z]+(?: [a-z]+)?|no tests ran)"
    r" in [\d.]+ ?s(?:econds)?\b[\s():\d=,a-z]*$"
)
_INTERRUPTED = re.compile(r"!{3,} (Interrupted: .*?|KeyboardInterrupt) !{3,}$")


def parse_outcome(lines: Lines, line: Line) -> Parsed | None:
    if summary := _SUMMARY.match(line.text):
        word = summary[2]
        rest, last = _with_whole_id(lines, line, summary[3])
        test_id, reason = _split_reason(rest)
    elif verbose := _VERBOSE.match(line.text):
        word, test_id, reason, last = verbose[2], verbose[1], "", line
    else:
        return None
    stated = _stated(reason) if reason else None
    trace = Trace(
        format=OUTCOME,
        line_start=line.number,
        line_end=last.number,
        error_line=line.number,
        error_type=stated.error_type if stated else None,
        message=stated.message[:MESSAGE_CHARS] if stated else reason,
        test_id=test_id,
    )
    return one(trace, last, "survived" if "RERUN" in word else "fatal")


def _is_balanced(text: str) -> bool:
    return text.count("[") <= text.count("]") and text.count("{") <= text.count("}")


def _split_reason(text: str) -> tuple[str, str]:
    """The id, and the reason after " - ", which a parameter can hold too."""
    at = text.find(" - ")
    for _ in range(_ID_LINES):
        if at < 0:
            break
        if _is_balanced(text[:at]):
            return text[:at], text[at + 3 :]
        at = text.find(" - ", at + 1)
    return text, ""


def _with_whole_id(lines: Lines, line: Line, text: str) -> tuple[str, Line]:
    """A parameter's repr can spread an id over lines."""
    if _is_balanced(_split_reason(text)[0]):
        return text, line
    whole = text
    for below in islice(lines.after(line), _ID_LINES):
        if below.text.startswith(("FAILED ", "ERROR ", "=")):
            break
        whole += "\n" + below.text
        if _is_balanced(_split_reason(whole)[0]):
            return whole, below
    return text, line


def _stated(reason: str) -> Stated | None:
    if reason.startswith("assert "):
        return Stated("AssertionError", reason)
    return exception_in(reason, under_stack=": " in reason)


def parse_banner(_lines: Lines, line: Line) -> Parsed | None:
    """A mark for `pytest_runs`, whose `error_type` says which kind it is."""
    text = line.text.strip()
    if found := _BANNER.search(text):
        kind = found[1]
    elif found := _TOTALS.match(text) or _INTERRUPTED.match(text):
        kind = "totals"
    else:
        return None
    number = line.number
    return one(
        Trace(format=BANNER, line_start=number, line_end=number, error_line=number, error_type=kind, message=found[1]),
        line,
    )


OUTCOMES = Parser(
    OUTCOME,
    (r"(FAILED|ERROR|RERUN|SUBFAIL\S*) (\[[\d.]+s\] )?[^\s:]+\.py", r"\S (FAILED|ERROR|RERUN|\('RERUN)( +\[|$|')"),
    parse_outcome,
)
BANNERS = Parser(
    BANNER,
    (
        "= (test session starts|FAILURES|ERRORS|RERUNS|X?PASSES|XFAILURES|short test summary info) =",
        r"(ed|errors?|warnings?|rerun|ran) in \d+\.\d+ ?s",
        "! (Interrupted:|KeyboardInterrupt)",
    ),
    parse_banner,
)
