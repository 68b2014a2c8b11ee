"""Bounded looks around a line, and the trace that a run of lines makes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from mining.records import Frame, Trace
from mining.text.lines import Line, Lines

# No pattern is given more of a line than this, which bounds what backtracking can cost.
LONGEST_READ = 3000
# Runaway recursion prints tens of thousands of frames; the innermost ones identify it.
MOST_FRAMES = 256
_LONGEST_EXCERPT = 2**16
_EXPLAINING_LINES = 8
_EXPLAINS = re.compile(r"\s*(?:Reason:|Caused by:$|Exception caught at |current device: )")


Found = tuple[Line, re.Match[str]]


def stripped(line: Line) -> str:
    return line.text.lstrip()[:LONGEST_READ]


def ahead(lines: Lines, line: Line, most: int, until: re.Pattern[str] | None = None) -> Iterator[Line]:
    """At most so many of the following lines, short of one that starts with `until`."""
    for below in islice(lines.after(line), most):
        if until and until.match(stripped(below)):
            return
        yield below


def behind(lines: Lines, line: Line, most: int) -> Iterator[Line]:
    return islice(lines.before(line), most)


def first_match(pattern: re.Pattern[str], candidates: Iterable[Line]) -> Found | None:
    """The first line that starts with the pattern, indentation aside."""
    for line in candidates:
        if found := pattern.match(stripped(line)):
            return line, found
    return None


def explanation_below(lines: Lines, line: Line) -> list[Line]:
    """The lines that complete an error: the one that its colon promises, and those with its reason or place."""
    found: list[Line] = []
    for below in ahead(lines, line, _EXPLAINING_LINES):
        is_promised = (found[-1] if found else line).text.endswith(":")
        is_promised |= bool(found) and found[0].text == "Caused by:" and below.text.startswith(" ")
        if below.text and (is_promised or _EXPLAINS.match(below.text)):
            found.append(below)
        elif below.text:
            break
    return found


def holds_only_excerpt(lines: Lines, *, without: tuple[bytes, ...]) -> bool:
    """Whether this is a short quotation from a runner's output that has none of these parts."""
    return len(lines.data) <= _LONGEST_EXCERPT and not any(part in lines.data for part in without)


def joined(texts: Iterable[str | None]) -> str:
    return "\n".join(text.strip() for text in texts if text and not text.isspace())


def frame_of(found: re.Match[str]) -> Frame:
    """The frame in a match's groups `function`, `file`, `line` and `module`, any of which may be absent."""
    group = found.groupdict().get
    line = group("line")
    return Frame(group("function") or None, group("file") or None, int(line) if line else None, group("module") or None)


def spanning(
    format: str,
    first: Line,
    last: Line,
    *,
    error: Line | None = None,
    error_type: str | None = None,
    message: str = "",
    frames: Sequence[Frame] = (),
    test_id: str | None = None,
    detail: str = "",
) -> Trace:
    """The trace from `first` to `last`, whose error is stated on `first` unless `error` says otherwise."""
    return Trace(
        format=format,
        line_start=first.number,
        line_end=last.number,
        error_line=(error or first).number,
        error_type=error_type,
        message=message.strip()[:LONGEST_READ],
        frames=tuple(frames[:MOST_FRAMES]),
        test_id=test_id,
        detail=detail[:LONGEST_READ],
    )
