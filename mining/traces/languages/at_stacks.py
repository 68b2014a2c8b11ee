"""The shape that the JVM, .NET and JavaScript share: an exception, `at` lines under it, and then its causes."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from mining.records import Frame, Trace
from mining.text.lines import Line, Lines
from mining.traces.nearby import ahead, joined, spanning, stripped
from mining.traces.parser import Parsed, one

_LINES_BEFORE_CAUSE = 3
_LINES_OF_OTHER_OUTPUT = 1
# .NET names an inner exception inside the outer one's message.
_INNER_EXCEPTION = "---> "


class Link(NamedTuple):
    trace: Trace
    last: Line


@dataclass(frozen=True, slots=True)
class Dialect:
    """Patterns are searched, not anchored: loggers such as Android's put their own tags on every line."""

    format: str
    # With the groups `type` and `message`.
    heading: re.Pattern[str]
    frame: Callable[[str], Frame | None]
    # A line inside a stack that is not a frame.
    filler: re.Pattern[str]
    # How the heading of a cause begins.
    cause: re.Pattern[str] | None = None
    # How far below its heading a stack may start.
    message_lines: int = 12

    def parse(self, lines: Lines, line: Line) -> Parsed | None:
        links = self.links_at(lines, line)
        return one(chained(links), links[-1].last) if links else None

    def links_at(self, lines: Lines, line: Line) -> list[Link]:
        """The exception that starts on this line and its causes, outermost first. Empty unless it has a stack."""
        link = self._link_at(lines, line, needs_stack=True)
        links = []
        while link:
            links.append(link)
            following = ahead(lines, link.last, _LINES_BEFORE_CAUSE)
            below = next((each for each in following if self.cause and self.cause.search(stripped(each))), None)
            link = self._link_at(lines, below, needs_stack=False) if below else None
        return links

    def frames_from(self, lines: Lines, first: Line) -> tuple[list[Frame], Line]:
        """The run of frames that starts on this line, and its last line."""
        frames: list[Frame] = []
        last, gap = first, 0
        for line in chain([first], lines.after(first)):
            text = stripped(line)
            if frame := self.frame(text):
                frames.append(frame)
                last, gap = line, 0
            elif self.filler.search(text):
                last = line
            elif (gap := gap + 1) > _LINES_OF_OTHER_OUTPUT or self.heading.search(text):
                break
        return frames, last

    def _link_at(self, lines: Lines, line: Line, *, needs_stack: bool) -> Link | None:
        if self.frame(stripped(line)):
            return self._headless(lines, line)
        heading = self.heading.search(stripped(line))
        if not heading:
            return None
        more, top = self._message_and_top(lines, line)
        if not top and needs_stack:
            return None
        frames, last = self.frames_from(lines, top) if top else ([], line)
        message = joined([heading["message"], *more])
        return Link(spanning(self.format, line, last, error_type=heading["type"], message=message, frames=frames), last)

    def _headless(self, lines: Lines, line: Line) -> Link | None:
        frames, last = self.frames_from(lines, line)
        return Link(spanning(self.format, line, last, frames=frames), last) if len(frames) > 1 else None

    def _message_and_top(self, lines: Lines, heading: Line) -> tuple[list[str], Line | None]:
        more: list[str] = []
        # Most lines that name an exception have no stack, which one search shows.
        if lines.holds(b"at ", heading.number, heading.number + self.message_lines):
            for line in ahead(lines, heading, self.message_lines):
                text = stripped(line)
                if self.frame(text):
                    return more, line
                if self.heading.search(text) and not text.startswith(_INNER_EXCEPTION):
                    break
                more.append(text)
        return [], None


def chained(links: list[Link]) -> Trace:
    """The outermost exception over the whole span, with its causes root first."""
    causes = tuple(link.trace for link in reversed(links[1:]))
    return replace(links[0].trace, line_end=links[-1].last.number, chain=causes)
