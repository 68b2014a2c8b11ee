"""RE2 patterns from data files and users' rules. RE2 takes linear time on any text."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import re2

from mining.assets import knowledge
from mining.errors import UsageError

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.max_mem = 64 * 2**20


@cache
def data_file(name: str) -> dict[str, Any]:
    return knowledge(f"signatures/data/{name}.toml")


@cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode(), _OPTIONS)


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def first_group(patterns: Iterable[str], text: str) -> str | None:
    """Group 1 of the first pattern that is found."""
    data = _bytes(text)
    for pattern in patterns:
        if found := _compiled(pattern).search(data):
            return str(found.group(1).decode(errors="replace"))
    return None


def every_group(pattern: str, text: str) -> list[str]:
    """Group 1 of each match."""
    return [found.group(1).decode(errors="replace") for found in _compiled(pattern).finditer(_bytes(text))]


class PatternSet:
    """Searches many patterns in one pass. Each comes with the name that an error about it gives."""

    def __init__(self, named_patterns: Sequence[tuple[str, str]]) -> None:
        self._set = re2.Set.SearchSet(_OPTIONS)
        for name, pattern in named_patterns:
            try:
                self._set.Add(pattern)
            except re2.error as error:
                raise UsageError(f"{name}: not a valid RE2 pattern: {pattern}") from error
        self._set.Compile()

    def matching(self, text: str) -> list[int]:
        """The positions of the patterns that are found, in order."""
        return sorted(self._set.Match(_bytes(text)) or ())

    def first(self, text: str) -> int | None:
        return next(iter(self.matching(text)), None)
