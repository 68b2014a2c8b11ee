"""Loads the patterns that show something about a machine, and turns their matches into facts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

from mining.assets import knowledge
from mining.errors import FailmineError
from mining.platforms.facts import OTHER_NAMES, Aspect, Fact, Strength

_SEEN_CHARS = 70
_ASPECTS = get_args(Aspect)


@dataclass(frozen=True)
class Clue:
    """A pattern and what a match shows. `data/backends.toml` describes the keys."""

    name: str
    where: str
    spelled: str
    shows: tuple[tuple[Aspect, str], ...]
    strength: Strength
    words: tuple[str, ...]
    example: str
    spelled_unless: str | None
    only_in: str | None
    needs_backend: str | None
    holds_name: str | None
    spans_lines: bool

    # A log has the words of few clues, and compiling them all would take longer than reading it.
    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return compile_pattern(self.spelled, self.where)

    @cached_property
    def unless(self) -> re.Pattern[str] | None:
        return compile_pattern(self.spelled_unless, self.where) if self.spelled_unless else None

    def facts(self, match: re.Match[str]) -> Iterator[Fact]:
        seen = shorten(match[0])
        needs_backend = self.needs_backend or dict(self.shows).get("backend")
        groups = match.groups("")
        for aspect, template in self.shows:
            if value := template.format("", *groups):
                value = value.lower() if aspect in ("backend", "gpu_arch") else value
                scope = None if aspect in ("backend", "os") else needs_backend
                yield Fact(aspect, OTHER_NAMES.get(value, value), self.strength, seen, "", 0, scope)


def shorten(text: str) -> str:
    """Text as it is shown in evidence: on one line, short, and with no control characters."""
    printable = text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
    return " ".join(printable.split())[:_SEEN_CHARS]


def compile_pattern(pattern: str, where: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.IGNORECASE | re.MULTILINE | re.ASCII)
    except re.error as error:
        raise FailmineError(f"{where}: bad pattern: {error}") from error


def parse_clues(file: str, name: str, entry: dict[str, Any]) -> list[Clue]:
    """One clue for each of the entry's signs."""
    where = f"{file}, clue {name}"
    try:
        return [
            Clue(
                name=name,
                where=where,
                spelled=pattern,
                shows=tuple((aspect, entry[aspect]) for aspect in _ASPECTS if aspect in entry),
                strength=Strength[entry["strength"].upper()],
                words=tuple(words),
                example=example,
                spelled_unless=entry.get("unless"),
                only_in=entry.get("only_in"),
                needs_backend=entry.get("needs_backend"),
                holds_name=entry.get("holds_name"),
                spans_lines=entry.get("spans_lines", False),
            )
            for pattern, example, *words in entry["signs"]
        ]
    except KeyError as error:
        raise FailmineError(f"{where}: {error} is missing or unknown") from error


def load_clues(*files: str) -> tuple[Clue, ...]:
    return tuple(
        clue
        for file in files
        for name, entry in knowledge(f"platforms/data/{file}").items()
        for clue in parse_clues(file, name, entry)
    )
