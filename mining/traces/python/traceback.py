"""Python tracebacks: plain, IPython's and rich's, with chains and groups, whole or cut off at either end."""

import re
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import NamedTuple

from mining.records import Frame, Trace
from mining.text.lines import Line, Lines
from mining.traces.parser import Parsed, Parser, Severity, one
from mining.traces.python.exceptions import MESSAGE_CHARS, Stated, exception_in, indent_of, ungrouped, whole_message
from mining.traces.python.frames import frame_in, is_quoted_source

FORMAT = "python"
TRACEBACK = "Traceback (most recent call last)"
CUT_OFF = "The traceback is cut off before its exception"
# Lines that are neither frames nor numbered source, in a row, after which a traceback counts as cut off.
LONGEST_GAP = 12
_LONGEST_LISTING = 150
MOST_LINKS = 50
MOST_FRAMES = 200

_HEADER = re.compile(r"Traceback \((?:most recent call|innermost) last\)|^Traceback:$")
_CONNECTOR = re.compile(r"\s*(?:During handling of the above exception|The above exception was the direct cause)")
_GROUP_MEMBER = re.compile(r"\s*(?:\+-)?\+-{8,} \d+ -{8,}")
_IPYTHON_TYPE = re.compile(r"\s*([\w.]{1,200}) *Traceback \(most recent call last\)$")
# Logging prints "Message:" and "Arguments:" under a stack, and other programs their levels.
_ANY_CLASS = re.compile(r"\s*(?!Message|Arguments|Note|Hint|Warning|Info|Epoch|Output)([A-Z][a-z]+): (.+)")
# After a heading a report goes on in prose, where "Name: value" is no exception.
_HEADINGS = ("## ", "### ")
_RAY_TASK = re.compile(r"ray::\S+ \(pid=")
_RAISING_SOURCE = re.compile(r"\s*(?:-*> *\d+ +)?(?:raise ([\w.]*[A-Z]\w*)\(|assert\b)")
_HANDLED = re.compile(r"Exception ignored (?:in|on|while)|--- Logging error ---|[Rr]etrying|[Ff]alling back")


class Link(NamedTuple):
    trace: Trace
    last: Line


def parse(lines: Lines, line: Line) -> Parsed | None:
    has_header = bool(_HEADER.search(line.text))
    if not has_header and not frame_in(line.text):
        return None
    link = read_chain(lines, line)
    if link.trace.error_type is None and not (has_header and link.trace.frames):
        return Parsed((), link.last.number) if link.trace.frames else None
    return one(link.trace, link.last, _severity(lines, line), "why" if link.trace.error_type else "that")


def read_chain(lines: Lines, start: Line) -> Link:
    """The exception that starts at a header, frame or exception line, with those that are chained to it."""
    links: list[Trace] = []
    trace, last = _read_link(lines, start)
    while len(links) < MOST_LINKS and trace.error_type and (following := _next_link(lines, last)):
        first, is_inner = following
        other, end = _read_link(lines, first)
        if other.error_type is None:
            break
        # A worker's traceback, quoted in the message of the exception that reports it, is that one's root.
        links, trace = ([other, *links], trace) if is_inner else ([*links, trace], other)
        last = end
    if links:
        trace = replace(trace, line_start=start.number, line_end=last.number, chain=tuple(links))
    return Link(trace, last)


def _read_link(lines: Lines, start: Line) -> Link:
    frames: list[Frame] = []
    last = start
    gap = listed = 0
    depth: int | None = 0
    raising, announced = None, _IPYTHON_TYPE.match(start.text)
    for line in ungrouped(chain([start], lines.after(start))):
        if "Traceback" in line.text and _HEADER.search(line.text) and not exception_in(line.text):
            if frames or (gap := gap + 1) > LONGEST_GAP:
                break
        elif frame := frame_in(line.text):
            frames.append(frame)
            last, gap, listed, depth, raising = line, 0, 0, len(line.text) - len(line.text.lstrip(" \t│")), None
        elif stated := _exception(line.text, announced, depth if _is_under(line, last, frames, gap) else None):
            message, last = whole_message(lines, line, stated)
            return Link(_trace(start, last, line, frames, Stated(stated.error_type, message)), last)
        else:
            raising = line if frames and gap == 0 and _RAISING_SOURCE.match(line.text) else raising
            gap, listed = gap + (not is_quoted_source(line.text)), listed + 1
            depth = None if line.text.startswith(_HEADINGS) else depth
            if gap > LONGEST_GAP or listed > _LONGEST_LISTING:
                break
    last = raising or last
    guessed = _raised_by(raising.text) if raising else Stated(announced[1], "") if announced and frames else None
    return Link(_trace(start, last, last, frames, guessed), last)


def _is_under(line: Line, last: Line, frames: list[Frame], gap: int) -> bool:
    """Whether it stands where the exception would. A logger's next record does not."""
    return bool(frames) and gap <= 3 and not (line.prefix and line.level not in ("", last.level))


def _exception(text: str, announced: re.Match[str] | None, frame_depth: int | None) -> Stated | None:
    if announced and text.lstrip().startswith(announced[1] + ":"):
        return Stated(announced[1], text.partition(":")[2].strip())
    if frame_depth is None or indent_of(text) > frame_depth:
        return exception_in(text)
    if indent_of(text) < frame_depth and (plain := _ANY_CLASS.match(text)):
        return Stated(plain[1], plain[2])
    # Where indentation is lost, a name alone may just as well be a line of source.
    return exception_in(text, under_stack=": " in text or indent_of(text) < frame_depth)


def _raised_by(source: str) -> Stated:
    """The exception that the last line of a cut-off traceback was about to raise."""
    found = _RAISING_SOURCE.match(source)
    return Stated((found and found[1]) or "AssertionError", source.strip()[:MESSAGE_CHARS])


def _trace(start: Line, last: Line, error: Line, frames: list[Frame], stated: Stated | None) -> Trace:
    return Trace(
        format=FORMAT,
        line_start=start.number,
        line_end=last.number,
        error_line=error.number,
        error_type=stated.error_type if stated else None,
        message=stated.message if stated else CUT_OFF,
        frames=tuple(frames[: -MOST_FRAMES - 1 : -1]),
    )


def _next_link(lines: Lines, last: Line) -> tuple[Line, bool] | None:
    """Where the next link starts, and whether it lies inside the one that ends at `last`."""
    following = (line for line in islice(ungrouped(lines.after(last)), 2 * LONGEST_GAP) if line.text.strip(' "^'))
    line = next(following, None)
    if not line:
        return None
    if _GROUP_MEMBER.match(line.text):
        return (member, True) if (member := next(following, None)) else None
    if _HEADER.search(line.text):
        return (line, True) if "Original" in line.text or last.text.endswith((":", '"""')) else None
    if frame_in(line.text):
        return (line, True) if _RAY_TASK.search(last.text) or _HEADER.search(last.text) else None
    if not line.process and not lines.holds(b" exception", last.number + 1, last.number + 2 * LONGEST_GAP):
        return None
    for above, below in pairwise(chain([line], following)):
        if _CONNECTOR.match(above.text):
            return below, False
        if _HEADER.search(above.text) or frame_in(above.text) or exception_in(above.text):
            break
    return None


def _severity(lines: Lines, start: Line) -> Severity:
    if start.level in ("warning", "info"):
        return "handled"
    above = next(lines.before(start), start)
    is_logged_warning = above.level == "warning" and above.text.endswith(":")
    return "handled" if is_logged_warning or _HANDLED.search(above.text) else "error"


_TRIGGERS = (
    r"Traceback \((most recent call|innermost) last\)",
    r'", line \d',
    r"\.py in",
    r"In ?\[\d*\], ",
    r"<ipython-input",
)
PARSER = Parser(FORMAT, _TRIGGERS, parse)
