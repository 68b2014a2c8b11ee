"""Finds the places worth reading, for many patterns in one native pass."""

import threading
from collections.abc import Sequence
from functools import cache, cached_property

import hyperscan
import numpy as np
from numpy.typing import NDArray

from mining.text import compiling

Numbers = NDArray[np.int64]


class Scanner:
    """Groups of patterns, compiled when first used. The syntax is RE2's; `^` and `$` match at every line."""

    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        self.patterns, self.groups = groups, len(groups)
        # A database has one scratch space, which two threads may not share.
        self._lock = threading.Lock()

    @cached_property
    def _database(self) -> hyperscan.Database:
        numbered = [(pattern, index) for index, group in enumerate(self.patterns) for pattern in group]
        return compiling.database(numbered, hyperscan.HS_FLAG_MULTILINE)

    def matches(self, data: bytes) -> tuple[Numbers, Numbers]:
        """The offset of each match's last byte, and beside it the index of its group."""
        # One number a match, as a dense log calls back a million times.
        found: list[int] = []
        add, groups = found.append, self.groups
        with self._lock:
            self._database.scan(
                data, match_event_handler=lambda group, _start, end, _flags, _context: add(end * groups + group)
            )
        ends, indexes = np.divmod(np.array(found, dtype=np.int64), groups)
        return ends - 1, indexes


@cache
def combined(scanners: tuple[Scanner, ...]) -> Scanner:
    """One that has all their groups, in order."""
    return Scanner([group for scanner in scanners for group in scanner.patterns])
