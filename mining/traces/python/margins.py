"""Margins that no list of prefixes can know: a traceback shows its own, in what precedes "Traceback" or "File"."""

import re
from collections.abc import Iterator
from itertools import islice

from mining.text.lines import Line, Lines

_GROUP_MARGIN = re.compile(r"\s*\| ?")
_BEFORE_TRACEBACK = re.compile(r"(.{1,200}?)(?: ?Traceback \(most| {0,3}File \")")
_DIGITS_ALIKE = str.maketrans("123456789", "000000000")


class Unmargined:
    """The lines that follow `start`, without its margin and without the one that an exception group draws."""

    def __init__(self, lines: Lines, start: Line) -> None:
        self.lines = lines
        found = _BEFORE_TRACEBACK.match(start.text)
        self._margin = found[1].rstrip().translate(_DIGITS_ALIKE) if found else ""
        below = next((line for line in islice(lines.after(start), 3) if line.text), None) if found else None
        if not below or not self._has_margin(below.text):
            self._margin = ""

    def after(self, line: Line) -> Iterator[Line]:
        return map(self.bare, self.lines.after(line))

    def has_below(self, line: Line, words: str, count: int) -> bool:
        """Whether the words may occur in the next `count` lines, which the raw text shows without cleaning them."""
        return bool(line.stream or line.part) or words in self.lines.raw(
            line.number, min(line.number + count, len(self.lines))
        )

    def bare(self, line: Line) -> Line:
        text = line.text
        if self._margin and self._has_margin(text):
            text = text[len(self._margin) :].removeprefix(" ")
        if group := _GROUP_MARGIN.match(text):
            text = text[group.end() :]
        return line if text is line.text else line._replace(text=text)

    def _has_margin(self, text: str) -> bool:
        return text[: len(self._margin)].translate(_DIGITS_ALIKE) == self._margin
