"""Python tracebacks: plain, IPython's and rich's, with chains and groups, whole or cut off at either end."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from mining.records import Frame, Trace
from mining.text.lines import Line, Lines
from mining.traces.parser import Parsed, Parser, Standing, one
from mining.traces.python.exceptions import Stated, exception_in, indent_of, is_open, whole_message
from mining.traces.python.frames import frame_in, is_quoted_source

FORMAT = "python"
# Lines that are neither frames nor quoted source, in a row, after which a traceback counts as cut off.
LONGEST_GAP = 12
MOST_LINKS = 50
MOST_FRAMES = 200

_HEADER = re.compile(r"Traceback \((?:most recent call|innermost) last\)|^Traceback:$")
_CONNECTOR = re.compile(r"\s*(?:During handling of the above exception|The above exception was the direct cause)")
_GROUP_MEMBER = re.compile(r"\s*(?:\+-)?\+-{8,} \d+ -{8,}")
_GROUP_MARGIN = re.compile(r"\s*\| ?")
_IPYTHON_TYPE = re.compile(r"\s*([\w.]+?) *Traceback \(most recent call last\)$")
_HANDLED = re.compile(r"Exception ignored (?:in|on|while)|--- Logging error ---|[Rr]etrying|[Ff]alling back")
_WARNING_SOURCE = re.compile(r"\S+:\d+: \w*Warning: ")


class Link(NamedTuple):
    trace: Trace
    last: Line


def parse(lines: Lines, line: Line) -> Parsed | None:
    has_header = bool(_HEADER.search(line.text))
    if not has_header and not frame_in(line.text):
        return None
    link = read_chain(lines, line)
    if link.trace.error_type is None and not (has_header and link.trace.frames):
        return Parsed((), link.last) if link.trace.frames else None
    return one(link.trace, link.last, _standing(lines, line, link.trace))


def read_chain(lines: Lines, start: Line) -> Link:
    """The exception that starts at a header, frame or exception line, with those that are chained to it."""
    links: list[Trace] = []
    trace, last = _read_link(lines, start)
    while len(links) < MOST_LINKS and (following := _next_link(lines, trace, last)):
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
    last, gap = start, 0
    announced = _IPYTHON_TYPE.match(start.text)
    depth = indent_of(_unframed(start.text))
    for line in _from(lines, start):
        text = _unframed(line.text)
        if _HEADER.search(text):
            if line is not start and frames:
                break
        elif (frame := frame_in(text)) and not exception_in(text):
            frames.append(frame)
            last, gap = line, 0
        elif stated := _exception(text, announced, under_stack=bool(frames) and gap < 3 and indent_of(text) <= depth):
            message, last = whole_message(lines, line, stated)
            return Link(_trace(start, last, line, frames, Stated(stated.error_type, message)), last)
        elif (
            not is_quoted_source(text) and (gap := gap + 1) > LONGEST_GAP
        ) or line.number - last.number > 10 * LONGEST_GAP:
            break
    return Link(_trace(start, last, last, frames, None), last)


def _from(lines: Lines, start: Line) -> Iterator[Line]:
    yield start
    yield from lines.after(start)


def _unframed(text: str) -> str:
    """A line without the margin that an exception group draws."""
    margin = _GROUP_MARGIN.match(text)
    return text[margin.end() :] if margin else text


def _exception(text: str, announced: re.Match[str] | None, *, under_stack: bool) -> Stated | None:
    if announced and text.lstrip().startswith(announced[1] + ":"):
        return Stated(announced[1], text.partition(":")[2].strip())
    if _WARNING_SOURCE.match(text):
        return None
    return exception_in(text, under_stack=under_stack)


def _trace(start: Line, last: Line, error: Line, frames: list[Frame], stated: Stated | None) -> Trace:
    return Trace(
        format=FORMAT,
        line_start=start.number,
        line_end=last.number,
        error_line=error.number,
        error_type=stated.error_type if stated else None,
        message=stated.message if stated else "The traceback is cut off before its exception",
        frames=tuple(frames[: -MOST_FRAMES - 1 : -1]),
    )


def _next_link(lines: Lines, trace: Trace, last: Line) -> tuple[Line, bool] | None:
    """Where the next link starts, and whether it lies inside this one."""
    if trace.error_type is None:
        return None
    below = [line for line in islice(lines.after(last), 2 * LONGEST_GAP) if _unframed(line.text).strip(' "')]
    if not below:
        return None
    if _GROUP_MEMBER.match(below[0].text):
        return (below[1], True) if len(below) > 1 else None
    if _HEADER.search(below[0].text):
        return (
            (below[0], True)
            if "Original" in below[0].text or (is_open(trace.message) and last.text.endswith((":", '"')))
            else None
        )
    for line, following in zip(below, below[1:], strict=False):
        if _CONNECTOR.match(_unframed(line.text)):
            return following, False
        if _HEADER.search(line.text) or frame_in(line.text) or exception_in(line.text):
            break
    return None


def _standing(lines: Lines, start: Line, trace: Trace) -> Standing:
    if start.level in ("warning", "info"):
        return "survived"
    above = next(lines.before(start), start)
    is_logged_warning = above.level == "warning" and not start.prefix.strip(" :[]") and above.text.endswith(":")
    return "survived" if is_logged_warning or _HANDLED.search(above.text) else "stated"


PARSER = Parser(
    FORMAT,
    (
        r"Traceback \((most recent call|innermost) last\)",
        r"(\"|”|&quot;), line \d",
        r"\.py in",
        r"In ?\[\d*\], ",
        r"<ipython-input",
    ),
    parse,
)
