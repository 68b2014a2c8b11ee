"""Finds the lines worth reading, for many patterns in one native pass."""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import hyperscan
import numpy as np

from mining.errors import FailmineError
from mining.text.lines import Lines

_BLOCK_LINES = 1000
# A pattern may look at the lines above its own.
_CONTEXT_LINES = 8


class Scanner:
    """Groups of patterns, compiled once. The syntax is RE2's; `^` and `$` match at every line."""

    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        self._groups = len(groups)
        self._database = _compiled([(pattern, index) for index, group in enumerate(groups) for pattern in group])
        # A database has one scratch space, which two threads may not share.
        self._lock = threading.Lock()

    def hits(self, lines: Lines, first: int = 1, last: int | None = None) -> tuple[list[int], list[int]]:
        """Line numbers, and beside each the index of a group that matches there; sorted, without repeats."""
        start = lines.end_of(max(first - 1 - _CONTEXT_LINES, 0)) + 1
        matches = self._scan(lines.data[start : lines.end_of(last or len(lines)) + 1])
        if not matches:
            return [], []
        offsets, groups = np.divmod(np.array(matches, dtype=np.int64), self._groups)
        found = np.sort(lines.numbers_at(offsets + (start - 1)) * self._groups + groups)
        found = found[np.append(True, found[1:] != found[:-1]) & (found >= first * self._groups)]
        return (found // self._groups).tolist(), (found % self._groups).tolist()

    def groups_in(self, text: str) -> list[int]:
        """The indexes of the groups that match in a short text, in order."""
        return sorted({match % self._groups for match in self._scan(text.encode(errors="replace"))})

    def _scan(self, data: bytes) -> list[int]:
        """Each match's end and group in one number, as a dense log calls back a million times."""
        matches: list[int] = []
        add, groups = matches.append, self._groups
        with self._lock:
            self._database.scan(
                data, match_event_handler=lambda group, _start, end, _flags, _context: add(end * groups + group)
            )
        return matches


class HitFinder:
    """Scans a block at a time, so that what the reader leaps over is never scanned."""

    def __init__(self, scanner: Scanner, lines: Lines) -> None:
        self._scanner, self._lines = scanner, lines
        self._scanned_to = 0
        self._numbers: list[int] = []
        self._groups: list[int] = []

    def first_from(self, number: int) -> tuple[int, list[int]] | None:
        """The first line with a hit from `number` on, and its groups. `number` may never go back."""
        while (at := bisect_left(self._numbers, number)) == len(self._numbers):
            first = max(number, self._scanned_to + 1)
            if first > len(self._lines):
                return None
            self._scanned_to = min(first + _BLOCK_LINES, len(self._lines))
            self._numbers, self._groups = self._scanner.hits(self._lines, first, self._scanned_to)
        found = self._numbers[at]
        return found, self._groups[at : bisect_right(self._numbers, found, at)]


def _compiled(patterns: list[tuple[str, int]]) -> hyperscan.Database:
    database = hyperscan.Database()
    try:
        database.compile(
            expressions=[pattern.encode() for pattern, _ in patterns],
            ids=[index for _, index in patterns],
            flags=hyperscan.HS_FLAG_MULTILINE,
        )
    except hyperscan.error as error:
        if len(patterns) == 1:
            raise FailmineError(f"the pattern {patterns[0][0]!r} cannot be scanned for: {error}") from error
        # Hyperscan does not say which one it refused.
        for pattern in patterns:
            _compiled([pattern])
        raise
    return database
