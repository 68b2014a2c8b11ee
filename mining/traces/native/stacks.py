"""Reads a whole native stack: gdb, lldb, c10, dmlc, glog, `backtrace_symbols`, sanitizers, Apple and Android."""

import re
from typing import NamedTuple

from mining.records import Frame
from mining.text.lines import Line, Lines
from mining.traces.native.frames import Numbered, located, native_frame
from mining.traces.nearby import ahead, first_match, spanning, stripped
from mining.traces.parser import Parsed, Parser, one

# Other output, such as a pager's prompt or another thread's line, may interrupt a stack for this many lines.
_LONGEST_GAP = 3
_MOST_BLANK_LINES = 8
_VARIABLE = re.compile(r"No (?:symbol table|locals)|[\w$:<>@]{1,80} ?=")
_WRAPPED_PLACE = re.compile(r"(?:^|\) )(?:at|from) (\S+)$")
_HEADING = re.compile(
    r"(?:Stack trace|[Bb]acktrace|Stack dump)(?: returned \d+ entries)?:|Exception raised from |PC: @|\*\*\* "
    r"|=+ [Bb]acktrace|\[[\w.-]+:\d+\] |[-=]{5,}$"
)
_OBJC_TERMINATION = re.compile(r".{0,40}terminat.{0,60}NSException")
_OTHER_ERROR = re.compile(r"Traceback \(most|terminate called|what\(\):|[\w.]+(?:Error|Exception): |Fatal Python")


class Stack(NamedTuple):
    format: str
    frames: list[Frame]
    first: Line
    last: Line


def stack_at(lines: Lines, first: Line) -> Stack | None:
    """The stack whose innermost printed frame is on this line."""
    top = native_frame(stripped(first))
    if not top:
        return None
    frames, previous, last, gap, blanks = [top.frame], top, first, 0, 0
    for line in lines.after(first):
        text = stripped(line)
        if found := native_frame(text):
            if not _continues(previous, found):
                break
            frames.append(found.frame)
            previous, last, gap, blanks = found, line, 0, 0
        elif not text:
            blanks += 1
        elif top.format == "gdb" and not gap and _belongs_to_frame(line, last):
            frames[-1], last = _completed(frames[-1], text, last), line
        else:
            gap += 1
        if gap > _LONGEST_GAP or blanks > _MOST_BLANK_LINES or (gap and _OTHER_ERROR.match(text)):
            break
    return Stack(top.format, frames, first, last)


def stack_below(lines: Lines, line: Line, within: int) -> tuple[Stack | None, list[str]]:
    """The stack that an error brings with it, and the lines between the two that are more than its heading."""
    between: list[str] = []
    for below in ahead(lines, line, within, _OTHER_ERROR):
        if stack := stack_at(lines, below):
            return stack, between
        if not _HEADING.match(stripped(below)):
            between.append(below.text)
    return None, []


def _continues(previous: Numbered, found: Numbered) -> bool:
    restarts = previous.number is not None and found.number is not None and found.number <= previous.number
    return found.format == previous.format and not restarts


def _belongs_to_frame(line: Line, above: Line) -> bool:
    """gdb wraps a frame over several lines, and `bt full` lists its variables under it."""
    text = stripped(line)
    if line.text.startswith(("  ", "\t")) or above.text.endswith((" in", ",", "(")):
        return True
    return bool(_VARIABLE.match(text) or _WRAPPED_PLACE.search(text))


def _completed(frame: Frame, text: str, above: Line) -> Frame:
    if above.text.endswith(" in") and not frame.function:
        frame = located(text)
    if frame.file or frame.module or not (place := _WRAPPED_PLACE.search(text)):
        return frame
    return located("", place[1])._replace(function=frame.function)


def _parse_lone_stack(lines: Lines, line: Line) -> Parsed | None:
    """A stack with no error of its own. Diagnosis joins it to the error above it, if there is one."""
    stack = stack_at(lines, line) or (stack_below(lines, line, 2)[0] if _HEADING.match(stripped(line)) else None)
    if not stack or (len(stack.frames) == 1 and stack.format in ("backtrace", "apple", "glog")):
        return None
    # Foundation prints the stack of an exception first, and the C++ runtime then names it.
    if named := first_match(_OBJC_TERMINATION, ahead(lines, stack.last, 5)):
        return one(
            spanning("objc", line, named[0], error=named[0], error_type="NSException", frames=stack.frames), named[0]
        )
    return one(spanning(stack.format, line, stack.last, error=stack.first, frames=stack.frames), stack.last)


LONE_STACK = Parser(
    "native stack",
    (
        r"frame #\d",
        r"\[bt\] \(",
        r"Stack trace(:| returned)",
        r"Exception raised from ",
        r"@ +0x",
        r"\[0x[0-9a-f]+\]",
        r"#\d+ +pc ",
        r"\s0x[0-9a-f]{8,16} .* \+ \d",
    ),
    _parse_lone_stack,
)
