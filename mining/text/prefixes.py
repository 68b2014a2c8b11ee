"""The prefixes that CI services, loggers and launchers put in front of a line, and what they say about it."""

import re
from functools import cache, cached_property, lru_cache
from typing import AnyStr, Literal

from mining.assets import knowledge
from mining.errors import FailmineError

PREFIXES = "text/data/prefixes.toml"
# Real stacks are at most five deep; the cap keeps a line of nothing but prefixes cheap.
MOST_PREFIXES = 8

Level = Literal["fatal", "error", "warning", "info", ""]

_LEVEL = re.compile(r"\b(FATAL|CRITICAL|ERROR|WARN|INFO|DEBUG|TRACE|error|warn|info|debug)|\b([IWEF])(?:\d{3,8})? ")
_LEVELS: dict[str, Level] = {"F": "fatal", "C": "error", "E": "error", "W": "warning"}
_CAPTURING = re.compile(r"(\\.|\[(?:\\.|[^\]])+\])|\((?!\?)")
# Every listed prefix starts in one of these ways. Ruling the rest out first makes the search three times as fast.
# Each branch opens with one character, since the engine then skips those that cannot fit.
_MAY_BE_INDENTED = r"\[(?! *+\d++%)|\d\d*+[-:.]|[IWEF](?:\d| \S)|\t[ \t]*+\["
_LIKELY = (
    rf"(?=  {{0,7}}+(?:{_MAY_BE_INDENTED}|>)|{_MAY_BE_INDENTED}|[(#]|[DIWECS][A-Z][A-Z]|[A-Z]..? +\d|::|std(?:out|err):"
    r"|[a-z_][\w.+-]*+(?:>| ++[-|]))"
)


class Prefixes:
    """The listed prefixes, and those that one text has shown."""

    def __init__(self, learnt: tuple[str, ...], *, quoting: bool) -> None:
        # A stamp with a tab in it is taken only as a whole document's margin.
        listed = [*listed_patterns("stamps")[1:], *listed_patterns("prefixes")]
        quotes = listed_patterns("quoting") if quoting else ()
        self._pattern = "|".join([*learnt, f"{_LIKELY}(?:{'|'.join(listed)})", *quotes])
        self._opening = f"(?={'|'.join([*learnt, _LIKELY, *quotes])})" if learnt or quotes else _LIKELY

    @cached_property
    def _one(self) -> re.Pattern[str]:
        return _compiled(self._pattern, re.ASCII)

    @cached_property
    def at_line_starts(self) -> re.Pattern[bytes]:
        opening, bare = map(_without_groups, (self._opening, self._pattern))
        return _compiled(f"\n{opening}((?:{bare}){{1,{MOST_PREFIXES}}}+)".encode(), re.MULTILINE)

    def split(self, text: str) -> tuple[str, str, str]:
        """The line's prefixes, the process that they name (or ""), and the rest.

        A process's name starts with that of its parent, and each part of it ends in a space.
        """
        end, process = 0, ""
        for _ in range(MOST_PREFIXES):
            found = self._one.match(text, end)
            if not found:
                break
            end = found.end()
            if found.lastindex:
                process += "-".join(filter(None, found.groups())) + " "
        return text[:end], process, text[end:]


def _compiled(pattern: AnyStr, flags: int) -> re.Pattern[AnyStr]:
    """Compiling each listed pattern by itself slows every start, so that is done only to name a bad one."""
    try:
        return re.compile(pattern, flags)
    except re.error:
        for entry in (entry for entries in knowledge(PREFIXES).values() for entry in entries):
            try:
                re.compile(entry["pattern"])
            except re.error as error:
                raise FailmineError(f"{PREFIXES}: the pattern of {entry['name']!r} is not valid: {error}") from error
        raise


def _without_groups(pattern: str) -> str:
    return _CAPTURING.sub(lambda found: found[1] or "(?:", pattern)


@lru_cache(maxsize=32)
def prefixes(learnt: tuple[str, ...] = (), *, quoting: bool = False) -> Prefixes:
    return Prefixes(learnt, quoting=quoting)


@cache
def listed_patterns(group: Literal["stamps", "prefixes", "quoting"]) -> tuple[str, ...]:
    return tuple(entry["pattern"] for entry in knowledge(PREFIXES)[group])


def split_prefix(text: str) -> tuple[str, str, str]:
    """As `Prefixes.split`, for one line of any text."""
    return prefixes(quoting=True).split(text)


def level_in(prefix: str) -> Level:
    """The level that the innermost logger gave."""
    found = _LEVEL.findall(prefix)
    return _LEVELS.get("".join(found[-1])[0].upper(), "info") if found else ""
