"""What a parser is, and what it hands back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from mining.records import Trace
from mining.text.lines import Line, Lines

# What the format itself says about the error:
#   fatal     a test runner, compiler, kernel or CI service says that something failed for good
#   stated    an error was printed, which the program may have handled
#   wrapper   it only says that something else failed, as an exit code does
#   survived  it passed on retry, was expected, or is only a warning
#   guessed   no format was recognised; the line merely looks the most telling
Standing = Literal["fatal", "stated", "wrapper", "survived", "guessed"]


class Finding(NamedTuple):
    trace: Trace
    standing: Standing = "stated"
    # The process that printed it. The reader fills this in.
    stream: str = ""


class Parsed(NamedTuple):
    """What one hit gave. No other parser is offered this process's lines up to `last`, even with no findings."""

    findings: Sequence[Finding]
    last: Line
    # Set for a passage that only one process wrote, whose hits are then skipped unread: the lines after `last` that
    # hold a test's short captured output, which the reader takes as a text of its own. It may be empty. The same parser
    # is then offered the next line, whether or not that has a trigger.
    output: range | None = None


@dataclass(frozen=True, slots=True)
class Parser:
    """One format.

    `triggers` (RE2 syntax) are searched in the raw text, prefixes and all, so they should not be anchored, and should
    end in a fixed string. `parse` gets each clean line with a trigger, and returns None if it is not this format's.
    To stay linear, it either consumes what it reads or looks only a bounded way ahead and back.
    """

    name: str
    triggers: tuple[str, ...]
    parse: Callable[[Lines, Line], Parsed | None]


def moved(trace: Trace, lines: int = 0, test_id: str | None = None) -> Trace:
    """The trace so many lines further down, or under a test's id. Three times as fast as `replace`."""
    return Trace(
        format=trace.format,
        line_start=trace.line_start + lines,
        line_end=trace.line_end + lines,
        error_line=trace.error_line + lines,
        error_type=trace.error_type,
        message=trace.message,
        frames=trace.frames,
        test_id=test_id or trace.test_id,
        detail=trace.detail,
        chain=tuple(moved(link, lines) for link in trace.chain) if lines else trace.chain,
    )


def one(trace: Trace, last: Line, standing: Standing = "stated") -> Parsed:
    return Parsed((Finding(trace, standing),), last)
