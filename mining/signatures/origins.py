"""Finds the GPU stacks that an error comes from. `data/origins.toml` describes them and their signs."""

from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from mining.patterns import PatternSet
from mining.records import Backend
from mining.signatures.patterns import data_file, every_group, patterns_of


class Sign(IntEnum):
    """How surely an error comes from a stack. The data files use these names, in lower case."""

    WORDS = 1
    CODE = 2
    REPORTS = 3


class Origin(NamedTuple):
    name: str
    backend: Backend | None
    accelerator: str | None
    purpose: str | None


# Each origin that shows, with its strongest sign, in the order of the data file.
Origins = dict[Origin, Sign]


class _Entry(NamedTuple):
    pattern: str
    sign: Sign
    # None for a shape, whose group 1 names the origin.
    origin: Origin | None


@cache
def known_origins() -> dict[str, Origin]:
    entries = data_file("origins")["origin"].items()
    return {name: Origin(name, *map(entry.get, ("backend", "accelerator", "purpose"))) for name, entry in entries}


@cache
def _by_spelling() -> dict[str, Origin]:
    entries = data_file("origins")["origin"].items()
    return {spelling: known_origins()[name] for name, entry in entries for spelling in entry.get("names", ())}


def with_names(pattern: str) -> str:
    # The longest first, so that "cublaslt" is not read as "cublas".
    return pattern.replace("{name}", f"({'|'.join(sorted(_by_spelling(), key=len, reverse=True))})")


def _entries(*signs: Sign) -> list[_Entry]:
    data = data_file("origins")
    tables = [(None, data["shapes"]), *zip(known_origins().values(), data["origin"].values(), strict=True)]
    return [
        _Entry(with_names(pattern), sign, origin)
        for origin, table in tables
        for sign in signs
        for pattern in patterns_of(table.get(sign.name.lower(), ()))
    ]


def reporting_patterns() -> list[str]:
    """Patterns for the lines on which a stack states an error."""
    return [entry.pattern for entry in _entries(Sign.REPORTS)]


@cache
def _searcher(sign: Sign) -> tuple[list[_Entry], PatternSet]:
    entries = _entries(sign)
    return entries, PatternSet([("origins.toml", entry.pattern) for entry in entries])


@cache
def _look_alikes() -> PatternSet:
    return PatternSet([("origins.toml", sign) for sign in patterns_of(data_file("origins")["look_alikes"]["signs"])])


def _showing(sign: Sign, text: str) -> Iterator[Origin]:
    entries, patterns = _searcher(sign)
    for position in patterns.matching(text):
        pattern, _, origin = entries[position]
        if origin:
            yield origin
        else:
            yield from filter(None, (_by_spelling().get(name.lower()) for name in every_group(pattern, text)))


def _without_paths(text: str) -> str:
    """A folder or script may be named after a stack that has no part in the error."""
    return " ".join(word for word in text.split() if "/" not in word and "\\" not in word and ".py" not in word)


def origins_in(text: str, places: str = "") -> Origins:
    """`places` are the files, libraries and functions of the innermost frames."""
    searched = {Sign.WORDS: _without_paths(text), Sign.CODE: f"{text}\n{places}", Sign.REPORTS: text}
    found = {origin: sign for sign, part in searched.items() for origin in _showing(sign, part)}
    if not found or _look_alikes().matching(text):
        return {}
    return {origin: found[origin] for origin in known_origins().values() if origin in found}
