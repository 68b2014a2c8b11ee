"""Go: panics and fatal errors, with the stack of the first goroutine."""

import re

from mining.records import Frame
from mining.text.lines import Line, Lines
from mining.traces.nearby import ahead, first_match, spanning, stripped
from mining.traces.parser import Parsed, Parser, one

_PANIC = re.compile(r"(?P<type>panic|fatal error|SIG[A-Z]+): (?P<message>.*?)(?: \[recovered.*)?$")
_GOROUTINE = re.compile(r"goroutine \d+ [^\[]{0,80}\[")
_PLACE = re.compile(r"(?P<file>\S+\.(?:go|s|c)):(?P<line>\d{1,9})(?: |$)")
_TEST = re.compile(r"\.(Test[A-Z_]\w*)")


def _parse(lines: Lines, line: Line) -> Parsed | None:
    found = _PANIC.match(line.text[:1000])
    goroutine = first_match(_GOROUTINE, ahead(lines, line, 12)) if found else None
    if not found or not goroutine:
        return None
    frames, last = _frames_below(lines, goroutine[0])
    tests = [test[1] for frame in frames if (test := _TEST.search(frame.function or ""))]
    trace = spanning(
        "go",
        line,
        last,
        error_type=found["type"],
        message=found["message"],
        frames=frames,
        test_id=tests[-1] if tests else None,
    )
    return one(trace, last, "fatal")


def _frames_below(lines: Lines, goroutine: Line) -> tuple[list[Frame], Line]:
    """Each frame takes two lines: the call, then its place."""
    frames, last, below = [], goroutine, lines.after(goroutine)
    for call, line in zip(below, below, strict=False):
        place = _PLACE.match(stripped(line))
        if not place:
            break
        if not call.text.startswith("created by "):
            frames.append(Frame(stripped(call).rpartition("(")[0] or None, place["file"], int(place["line"])))
        last = line
    return frames, last


PANIC = Parser("Go panic", ("panic: ", "fatal error: ", r"SIG(SEGV|ABRT|BUS|ILL): "), _parse)
