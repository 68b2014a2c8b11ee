"""GoogleTest: a failure for each failed assertion."""

import re

from mining.records import Trace
from mining.text.lines import Line, Lines
from mining.traces.nearby import ahead, frame_of, holds_only_excerpt, joined, spanning, stripped
from mining.traces.parser import Finding, Parsed, Parser, one

_ASSERTION = re.compile(
    r"(?:(?P<file>(?:[A-Z]:)?[^\s:(]+)[:(](?P<line>\d{1,9})\)?|unknown file): (?:Failure$|error: (?P<message>.*))"
)
# A typed suite may be named after its type, as in "Cast/pair<int, 2>.Rounds".
_TEST = r"\w+(?:/[^.\n]*)?\.[\w/]+"
_STATUS = re.compile(rf"\[ *(?P<status>RUN|OK|FAILED|SKIPPED|-+|=+) *\] (?P<test>{_TEST}(?![^\s,])|[^\s,]+)")
_FAILED = re.compile(rf"\[ +FAILED +\] (?P<test>{_TEST})")
_MESSAGE_END = re.compile(r"$|\[ *(?:RUN|OK|FAILED) *\]|Google Test trace|Stack trace:|\S+: Failure$|\S+\): error: ")
_WINDOWS_WORDING = ("Expected", "Value of", "Failed", "The difference", "C++ exception", "SEH exception")
_STARTED = re.compile(rf"\[ RUN +\] ({_TEST}(?!\S)|[\w/.]+)".encode())
_ENDED = re.compile(rb"\[ +(?:OK|FAILED|SKIPPED) +\]|\bTest +#\d")
_LONGEST_TEST = 2000
_LONGEST_OUTPUT = 20_000


def _parse_assertion(lines: Lines, line: Line) -> Parsed | None:
    if not (found := _assertion(line)):
        return None
    assertions, test, end = [(line, found)], None, line
    for below in ahead(lines, line, _LONGEST_TEST):
        if status := _STATUS.match(stripped(below)):
            test, end = (status["test"], below) if status["status"] == "FAILED" else (None, line)
            break
        if found := _assertion(below):
            assertions.append((below, found))
    test = test or _running_test(lines, line.number)
    traces = [_trace(lines, *each, test) for each in assertions]
    traces[-1].line_end = max(traces[-1].line_end, end.number)
    return Parsed([Finding(trace, "fatal") for trace in traces], traces[-1].line_end)


def _assertion(line: Line) -> re.Match[str] | None:
    found = _ASSERTION.match(stripped(line))
    # On Windows, an assertion has the shape of a compiler's error.
    return found if found and (not found["message"] or found["message"].startswith(_WINDOWS_WORDING)) else None


def _trace(lines: Lines, line: Line, found: re.Match[str], test: str | None) -> Trace:
    said = list(ahead(lines, line, 8, _MESSAGE_END))
    return spanning(
        "gtest",
        line,
        max([line, *said]),
        # An exception has no place, and its words are on the next line.
        error=said[0] if said and not found["file"] and not found["message"] else line,
        message=joined([found["message"], *(each.text for each in said)]),
        frames=[frame_of(found)] if found["file"] else [],
        test_id=test,
    )


def _parse_failed(lines: Lines, line: Line) -> Parsed | None:
    """A test that failed with no assertion above it. The closing list only repeats the names."""
    found = _FAILED.match(stripped(line))
    if not found:
        return None
    if not line.text.endswith(" ms)") and not holds_only_excerpt(lines, without=(b"[ RUN ", b": Failure", b" ms)")):
        return Parsed((), line.number)
    return one(spanning("gtest", line, line, message="[  FAILED  ]", test_id=found["test"]), line, "fatal", "that")


def _running_test(lines: Lines, number: int) -> str | None:
    """The test that had started, and not ended, when this line was printed."""
    end = lines.end_of(number)
    start = lines.data.rfind(b"[ RUN      ] ", max(end - _LONGEST_OUTPUT, 0), end)
    started = _STARTED.match(lines.data, start) if start >= 0 else None
    return started[1].decode() if started and not _ENDED.search(lines.data, start, end) else None


ASSERTION = Parser("gtest", (r": Failure$", r"(\)|file): error: [EVFTCS]"), _parse_assertion)
FAILED_TEST = Parser("gtest's summary", (r"FAILED +\] ",), _parse_failed)
