"""Takes the stamps of CI services, loggers and launchers off the front of a line."""

import re
from functools import cache
from typing import Literal

from mining.assets import knowledge
from mining.errors import FailmineError

PREFIXES = "text/data/prefixes.toml"
# Real stacks are at most five deep; the cap keeps a line of nothing but prefixes cheap.
MOST_PREFIXES = 8

Level = Literal["fatal", "error", "warning", "info", ""]

_LEVEL = re.compile(r"\b(FATAL|CRITICAL|ERROR|WARN|INFO|DEBUG|TRACE|error|warning|info|debug)|\b([IWEF])(?:\d{3,8})? ")
_LEVELS: dict[str, Level] = {"F": "fatal", "C": "error", "E": "error", "W": "warning"}


@cache
def _any_prefix() -> re.Pattern[str]:
    rules = knowledge(PREFIXES)["prefix"]
    for rule in rules:
        try:
            re.compile(rule["pattern"])
        except re.error as error:
            raise FailmineError(f"{PREFIXES}: the pattern of {rule['name']!r} is not valid: {error}") from error
    return re.compile("|".join(rule["pattern"] for rule in rules))


def split_prefix(text: str) -> tuple[str, str, str]:
    """The line's prefixes, the process that they name (or ""), and the rest."""
    match_at, end, stream = _any_prefix().match, 0, ""
    for _ in range(MOST_PREFIXES):
        found = match_at(text, end)
        if not found:
            break
        end = found.end()
        if found.lastindex:
            stream += found[found.lastindex] + " "
    return text[:end], stream, text[end:]


def level_in(prefix: str) -> Level:
    """The level that the innermost logger gave."""
    found = _LEVEL.findall(prefix)
    return _LEVELS.get("".join(found[-1])[0].upper(), "info") if found else ""
