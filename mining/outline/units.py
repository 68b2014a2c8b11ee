"""Finds the packages, tasks and other units that a tool names as failed, as `data/units.toml` lists them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mining.assets import knowledge
from mining.text.lines import Lines
from mining.text.scanner import Scanner

UNITS = "outline/data/units.toml"
_KNOWN = knowledge(UNITS)["units"]
SCANNER = Scanner([[entry["pattern"]] for entry in _KNOWN])
_NAME_CHARS = 80


class FailedUnit(NamedTuple):
    line: int
    # Such as "packages" or "tasks".
    kind: str
    name: str
    # Its output lies between the unit before it and this line.
    ends_output: bool


def failed_units(lines: Lines) -> Iterator[FailedUnit]:
    for number, at in zip(*(found.tolist() for found in lines.hits(SCANNER)), strict=True):
        entry = _KNOWN[at]
        if found := re.search(entry["pattern"], lines.at(number).text):
            yield FailedUnit(number, entry["kind"], found["name"][:_NAME_CHARS], entry.get("ends_output", False))
