"""Finds the lines worth reading, for many patterns in one native pass."""

import threading
from collections.abc import Sequence

import hyperscan
import numpy as np

from mining.errors import FailmineError
from mining.text.lines import Lines


class Scanner:
    """Groups of patterns, compiled once. The syntax is RE2's; `^` and `$` match at every line."""

    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        self._groups = len(groups)
        self._database = _compiled([(pattern, index) for index, group in enumerate(groups) for pattern in group])
        # A database has one scratch space, which two threads may not share.
        self._lock = threading.Lock()

    def hits(self, lines: Lines) -> tuple[list[int], list[int]]:
        """Line numbers, and beside each the index of a group that matches there; sorted, without repeats."""
        offsets, groups = self._scan(lines.data)
        if not offsets:
            return [], []
        numbers, indexes = np.divmod(np.unique(lines.numbers_at(offsets) * self._groups + groups), self._groups)
        return numbers.tolist(), indexes.tolist()

    def groups_in(self, text: str) -> list[int]:
        """The indexes of the groups that match in a short text, in order."""
        return sorted(set(self._scan(text.encode(errors="replace"))[1]))

    def _scan(self, data: bytes) -> tuple[list[int], list[int]]:
        offsets: list[int] = []
        groups: list[int] = []

        def note(group: int, _start: int, end: int, _flags: int, _context: object) -> None:
            offsets.append(end - 1)
            groups.append(group)

        with self._lock:
            self._database.scan(data, match_event_handler=note)
        return offsets, groups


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
