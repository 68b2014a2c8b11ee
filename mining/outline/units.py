"""Finds the packages, tasks and other units that a tool names as failed, as `data/units.toml` lists them."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mining.assets import knowledge
from mining.text.lines import Lines
from mining.text.scanner import Scanner

UNITS = "outline/data/units.toml"
_KNOWN = knowledge(UNITS)["units"]
SCANNER = Scanner([[entry["pattern"]] for entry in _KNOWN])


class FailedUnit(NamedTuple):
    line: int
    # Such as "packages" or "tasks".
    kind: str
    name: str
    # Its output lies between the unit before it and this line.
    ends_output: bool
    # Each level of a recursive make passes on the failure of the one below, so each is counted by itself.
    level: str


def failed_units(lines: Lines) -> Iterator[FailedUnit]:
    """Without those that only pass on the failure of a unit inside them."""
    previous: dict[int, int] = {}
    for number, at in zip(*(found.tolist() for found in lines.hits(SCANNER)), strict=True):
        entry = _KNOWN[at]
        if found := re.search(entry["pattern"], lines.at(number).text):
            if not (at in previous and _has_joined(entry, lines, previous[at], number)):
                level = found.groupdict().get("level") or ""
                yield FailedUnit(number, entry["kind"], found["name"], entry.get("ends_output", False), level)
            previous[at] = number


def _has_joined(entry: dict[str, Any], lines: Lines, after: int, before: int) -> bool:
    """Whether the group of the unit before has ended, and no other has begun."""
    if "joins" not in entry:
        return False
    marks = (line.text for line in lines.between(after, before) if line.text in (entry["forks"], entry["joins"]))
    return set(marks) == {entry["joins"]}
