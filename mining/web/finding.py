"""Finds a phrase in one log. All matching lines are counted, and a page lists some hundreds of them."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from mining import patterns
from mining.analytics.passages import clean_line

_COLOUR_CODES = r"(?:\x1b\[[0-9;]*[mK])*"
_CHARS_BEFORE, _CHARS_SHOWN = 40, 240
_BYTES_AROUND = 1000


class Match(NamedTuple):
    line: int
    text: str


class Matches(NamedTuple):
    page: list[Match]
    # How many lines match before this page, and in the whole text.
    before: int
    total: int
    # The nearest matching lines on the two pages beside this one.
    previous_line: int | None
    next_line: int | None


def find(data: bytes, phrase: str, around: int, page_size: int) -> Matches:
    """The lines that have the phrase, in any letter case. The page has the first one from line `around` on."""
    found = list(_places(data, phrase))
    numbers = [number for number, _ in found]
    start = max(min(bisect_left(numbers, around), len(found) - 1), 0) // page_size * page_size
    end = start + page_size
    return Matches(
        page=[Match(number, _shown(data, offset, phrase)) for number, offset in found[start:end]],
        before=start,
        total=len(found),
        previous_line=numbers[start - 1] if start else None,
        next_line=numbers[end] if end < len(found) else None,
    )


def _places(data: bytes, phrase: str) -> Iterator[tuple[int, int]]:
    """Each matching line's number, and the offset of its first match."""
    rest_of_line = patterns.compiled(f"(?i){_COLOUR_CODES.join(map(re.escape, phrase))}".encode() + rb"[^\n]*")
    number, counted_to = 1, 0
    for match in rest_of_line.finditer(data):
        number, counted_to = number + data.count(b"\n", counted_to, match.start()), match.start()
        yield number, match.start()


def _shown(data: bytes, offset: int, phrase: str) -> str:
    before = data[max(offset - _BYTES_AROUND, 0) : offset].rpartition(b"\n")[2]
    after = data[offset : offset + _BYTES_AROUND].partition(b"\n")[0]
    line = clean_line((before + after).decode(errors="replace"), around=phrase.lower())
    return line[max(line.lower().find(phrase.lower()) - _CHARS_BEFORE, 0) :][:_CHARS_SHOWN].strip()
