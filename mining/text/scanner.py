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
        offsets, groups = np.divmod(np.array(self._scan(lines.data), dtype=np.int64), self._groups)
        found = np.unique(lines.numbers_at(offsets - 1) * self._groups + groups)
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
