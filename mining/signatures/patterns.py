"""RE2 patterns from data files and users' rules. RE2 takes linear time on any text."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from mining.assets import knowledge
from mining.patterns import compiled


@cache
def data_file(name: str) -> dict[str, Any]:
    return knowledge(f"signatures/data/{name}.toml")


def patterns_of(entries: Iterable[Sequence[str]]) -> list[str]:
    """The patterns of a data file's [pattern, example] entries."""
    return [with_pieces(pattern) for pattern, _example in entries]


def with_pieces(pattern: str) -> str:
    for name, piece in data_file("gpu_errors")["pieces"].items():
        pattern = pattern.replace(f"{{{name}}}", piece)
    return pattern


@cache
def _compiled(pattern: str) -> Any:
    return compiled(pattern.encode())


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
