"""Reads a passage as a person would see it, without colours and escapes, and leads back to its own bytes."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property

_DISGUISE = re.compile(
    # Looking ahead for the first byte makes the search several times quicker.
    rb"(?=[\x1b\x00\\^\[&%\xe2\xc2])(?:"
    rb"\x1b\[[0-9;?]{0,40}[A-Za-z]|\x1b\([AB0]|\x00|\x1b_bk;t=\d{1,16}\x07"
    # A colour code whose escape byte was spelled out or lost.
    rb"|\\{1,15}(?:x1[bB]|033|u001[bB]|e)\[[0-9;]{0,40}[mK]|\^\[\[[0-9;]{0,40}[mK]|\[\d[0-9;]{0,40}m"
    rb"|\\{1,15}(?P<escaped>[\"'/nrt])|\\{1,15}u00(?P<hex>[0-7][0-9a-fA-F])"
    rb"|&(?:amp;){0,3}(?:(?P<entity>quot|apos|lt|gt|amp|nbsp)|#0{0,3}(?P<decimal>\d\d)|#x(?P<code>[0-7][0-9a-fA-F]));"
    rb"|%(?P<percent>3[dD])|\xe2\x80(?P<curled>[\x98\x99\x9c\x9d])|\xc2(?P<space>\xa0))"
)
_MEANINGS = {
    b"n": b"\n",
    b"r": b"\r",
    b"t": b"\t",
    b"quot": b'"',
    b"apos": b"'",
    b"lt": b"<",
    b"gt": b">",
    b"amp": b"&",
    b"nbsp": b" ",
    b"\x98": b"'",
    b"\x99": b"'",
    b"\x9c": b'"',
    b"\x9d": b'"',
    b"\xa0": b" ",
}
_BASES = {"hex": 16, "code": 16, "percent": 16, "decimal": 10}


class Undisguised:
    def __init__(self, written: bytes) -> None:
        self._written = written
        self.text = _DISGUISE.sub(_meaning, written)

    def written_span(self, start: int, end: int) -> tuple[int, int]:
        """Colour codes at either end are left outside."""
        ends, shifts = self._shifts
        return start + shifts[bisect_right(ends, start)], end + shifts[self._disguises_before(end)]

    def _disguises_before(self, end: int) -> int:
        ends, _ = self._shifts
        at = bisect_left(ends, end)
        return at + (at in self._characters and ends[at] == end)

    @cached_property
    def _characters(self) -> set[int]:
        """Which disguises stand for a character, and not for nothing."""
        return {number for number, found in enumerate(_DISGUISE.finditer(self._written)) if found.lastgroup}

    @cached_property
    def _shifts(self) -> tuple[list[int], list[int]]:
        """Where each disguise ends in `text`, and how much shorter `text` is after none, one, two... of them."""
        ends, shifts = [], [0]
        for found in _DISGUISE.finditer(self._written):
            shifts.append(shifts[-1] + len(found[0]) - bool(found.lastgroup))
            ends.append(found.end() - shifts[-1])
        return ends, shifts


def _meaning(found: re.Match[bytes]) -> bytes:
    kind = found.lastgroup
    if kind is None:
        return b""
    return bytes([int(found[kind], _BASES[kind])]) if kind in _BASES else _MEANINGS.get(found[kind], found[kind])
