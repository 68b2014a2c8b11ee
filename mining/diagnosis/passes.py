"""Finds the builds and test runs that went well, in a log that nobody has given a conclusion."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mining.assets import knowledge
from mining.outline.spans import Span
from mining.text.lines import Lines

PASSES = "diagnosis/data/passes.toml"


class _Tool(NamedTuple):
    opens: re.Pattern[bytes]
    passed: re.Pattern[bytes]
    failed: re.Pattern[bytes] | None
    repeats: bool


def _tool(entry: dict[str, Any]) -> _Tool:
    marks = {name: re.compile(entry[name].encode()) for name in ("opens", "passed", "failed") if name in entry}
    return _Tool(marks["opens"], marks["passed"], marks.get("failed"), entry.get("repeats", False))


_RUNNERS = [_tool(entry) for entry in knowledge(PASSES)["runs"]]
_BUILDERS = [_tool(entry) for entry in knowledge(PASSES)["builds"]]


def green_runs(lines: Lines) -> list[Span]:
    return [span for tool in _RUNNERS for span in _spans(tool, lines)]


def good_builds(lines: Lines) -> list[Span]:
    return [span for tool in _BUILDERS for span in _spans(tool, lines)]


def has_green_run(text: bytes) -> bool:
    return any(tool.passed.search(b"\n" + text) for tool in _RUNNERS)


def has_build_after(number: int, lines: Lines) -> bool:
    """One that began, or failed, below this line."""
    marks = (mark for tool in _BUILDERS for mark in (tool.opens, tool.failed) if mark)
    return any(mark.search(lines.data, max(lines.end_of(number), 0)) for mark in marks)


def _spans(tool: _Tool, lines: Lines) -> Iterator[Span]:
    # Patterns begin with a line break, which the first line lacks.
    text, previous = b"\n" + lines.data, 0
    for end in tool.passed.finditer(text):
        if tool.failed:
            previous = max((each.end() for each in tool.failed.finditer(text, previous, end.start())), default=previous)
        openings = list(tool.opens.finditer(text, previous, end.start() + 1)) or [end]
        start = openings[0 if tool.repeats else -1]
        first, last = lines.numbers_at([start.start(), end.start()]).tolist()
        yield Span(first, last, "", "passed")
        previous = end.end()
