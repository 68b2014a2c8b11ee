"""Tells a line that is about the machine from one that only quotes or denies something. See `data/asides.toml`."""

import re
from functools import cache
from typing import Any

from mining.assets import knowledge
from mining.patterns import compiled_set
from mining.platforms.facts import Strength

_HUNK = re.compile(rb"@@ -\d+(?:,(\d{1,6}))? \+\d+(?:,(\d{1,6}))? @@")
_LONGEST_HUNK_BYTES = 16_000


@cache
def _patterns() -> dict[str, Any]:
    lists = knowledge("platforms/data/asides.toml").items()
    return {name: compiled_set(f"(?i){pattern}" for pattern, _example in entries) for name, entries in lists}


def _has(name: str, text: str) -> bool:
    return bool(_patterns()[name].Match(text.encode()))


def is_aside(line: str, column: int, strength: Strength) -> bool:
    """Whether a sign of this strength, at this place in a log's line, shows nothing about the machine."""
    if strength >= Strength.RUNNER:
        return False
    if _has("comments", line[:column]) or _has("lists", line):
        return True
    return strength <= Strength.BUILD and _has("denials", line)


def is_inventory(line: str, column: int) -> bool:
    """Whether a stack's bare name shows nothing here: in an aside, or among what is fetched, probed for or linted."""
    return _has("inventories", line) or is_aside(line, column, Strength.WORD)


def is_in_diff(text: bytes, position: int) -> bool:
    """A hunk's header counts its lines, and stands in the column of their marks, whatever prefix the log has."""
    earliest = max(0, position - _LONGEST_HUNK_BYTES)
    # One byte is sought far more quickly than four.
    header_at = text.rfind(b"@@ -", earliest, position) if text.find(b"@", earliest, position) >= 0 else -1
    if header_at < 0 or not (header := _HUNK.match(text, header_at)):
        return False
    column = header_at - text.rfind(b"\n", 0, header_at) - 1
    lines_left = sum(map(int, header.groups(b"1")))
    for line in text[header_at:position].split(b"\n")[1:]:
        if lines_left <= 0:
            return False
        lines_left -= 1 if line[column : column + 1] in (b"+", b"-") else 2
    return True
