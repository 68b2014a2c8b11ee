"""A text as clean lines. Only the lines that someone asks for are cleaned, and each keeps its original number."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.records import Limits
from mining.text.markup import without_control_codes, without_markup
from mining.text.prefixes import Level, level_in, split_prefix
from mining.text.unfolding import unfolded

# How many lines of other processes may lie between two lines of one.
LONGEST_INTERRUPTION = 200
_REMEMBERED_CHARS = 300
CUT_MARK = " [...] "


class Line(NamedTuple):
    """One clean line. Lines compare by their place in the text."""

    number: int
    # A line of the original holds several where it has bare CRs, or a stack that was flattened or escaped.
    part: int
    # Indentation is kept; trailing space is not.
    text: str
    prefix: str = ""
    # The process that the prefix names, such as a rank; "" where it names none.
    stream: str = ""

    @property
    def level(self) -> Level:
        return level_in(self.prefix)


class Lines:
    """The lines of one document, numbered from 1 and split on LF only."""

    def __init__(self, text: str, line_chars: int = Limits().line_chars) -> None:
        self.data = without_control_codes(text.encode(errors="replace"))
        self._line_chars = line_chars
        breaks = np.flatnonzero(np.frombuffer(self.data, dtype=np.uint8) == ord("\n"))
        self._starts = np.concatenate(([0], breaks + 1, [len(self.data) + 1]))
        self._start_of = self._starts.item
        self._cleaned: dict[int, tuple[Line, ...]] = {}
        self._by_initials: dict[bytes, list[int]] = {}

    def __len__(self) -> int:
        return len(self._starts) - 1

    def numbers_at(self, offsets: list[int] | NDArray[np.int64]) -> NDArray[np.intp]:
        """The line that holds each offset into `data`."""
        return np.searchsorted(self._starts, offsets, side="right")

    def end_of(self, number: int) -> int:
        """The offset into `data` of the line's break."""
        return int(self._start_of(number)) - 1

    def starting_with(self, initials: bytes) -> list[int]:
        """The numbers of the raw lines whose first byte is one of these."""
        if initials not in self._by_initials:
            firsts = np.frombuffer(self.data + b"\n", dtype=np.uint8)[self._starts[:-1]]
            self._by_initials[initials] = (np.flatnonzero(np.isin(firsts, list(initials))) + 1).tolist()
        return self._by_initials[initials]

    def raw(self, first: int, last: int | None = None) -> str:
        """A line, or several, with only control codes removed."""
        return self.data[self._start_of(first - 1) : self._start_of(last or first) - 1].decode(errors="replace")

    def passage(self, first: int, middle: int, last: int, size: int) -> str:
        """Raw lines from `first` to `last`, cut to about `size` bytes around the start of `middle`."""
        centre = self._start_of(middle - 1)
        start = max(self._start_of(first - 1), centre - size // 2)
        return self.data[start : min(self.end_of(last), start + size)].decode(errors="replace")

    def at(self, number: int) -> tuple[Line, ...]:
        """The clean lines, at least one, that a line of the original holds."""
        found = self._cleaned.get(number)
        if found is None:
            found = self._cleaned[number] = self._clean(number)
        return found

    def between(self, first: int, last: int) -> Iterator[Line]:
        """Every process's lines from `first` to `last`, as far as the text has them."""
        for number in range(max(first, 1), min(last, len(self)) + 1):
            yield from self.at(number)

    def after(self, line: Line) -> Iterator[Line]:
        """The following lines, without those that another process wrote."""
        return _of_stream(line.stream, self._forward(line))

    def before(self, line: Line) -> Iterator[Line]:
        """The preceding lines, nearest first, without those that another process wrote."""
        return _of_stream(line.stream, self._backward(line))

    def _forward(self, line: Line) -> Iterator[Line]:
        parts = self.at(line.number)
        for part in range(line.part + 1, len(parts)):
            yield parts[part]
        for number in range(line.number + 1, len(self) + 1):
            yield from self.at(number)

    def _backward(self, line: Line) -> Iterator[Line]:
        parts = self.at(line.number)
        for part in range(line.part - 1, -1, -1):
            yield parts[part]
        for number in range(line.number - 1, 0, -1):
            yield from reversed(self.at(number))

    def _clean(self, number: int) -> tuple[Line, ...]:
        lines: list[Line] = []
        for drawn in self.raw(number).strip("\r").split("\r"):
            pieces = (
                _remembered_pieces(drawn)
                if len(drawn) <= _REMEMBERED_CHARS <= self._line_chars
                else _pieces(self._capped(drawn))
            )
            for text, prefix, stream in pieces:
                lines.append(Line(number, len(lines), text, prefix, stream))
        return tuple(lines)

    def _capped(self, text: str) -> str:
        """The head and the tail of an overlong line: errors get glued to the end of progress bars."""
        if len(text) <= self._line_chars:
            return text
        half = self._line_chars // 2
        return text[:half] + CUT_MARK + text[len(text) - half :]


def _pieces(drawn: str) -> list[tuple[str, str, str]]:
    """The text, prefix and stream of each clean line in what a terminal drew as one."""
    prefix, stream, rest = split_prefix(drawn)
    pieces = []
    for piece in unfolded(rest):
        text = without_markup(piece)
        # Markup can hide further prefixes, as in "<pre>[rank0]: ".
        more, inner, text = ("", "", text) if text == rest else split_prefix(text)
        pieces.append((text.rstrip(), prefix + more, stream + inner))
    return pieces


# The same frames recur in thousands of stacks.
_remembered_pieces = lru_cache(maxsize=8192)(_pieces)


def _of_stream(stream: str, lines: Iterator[Line]) -> Iterator[Line]:
    # Lines with no process stay in: many loggers stamp only the first line of a message.
    skipped = 0
    for line in lines:
        if not line.stream or line.stream == stream:
            skipped = 0
            yield line
        elif (skipped := skipped + 1) > LONGEST_INTERRUPTION:
            return
