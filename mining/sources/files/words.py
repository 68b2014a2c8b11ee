"""The words that other systems use for the import format's keys and values."""

import re
from functools import cache, lru_cache
from typing import Any

from mining import assets


@cache
def _words() -> dict[str, Any]:
    return assets.knowledge("sources/data/import_words.toml")


# Every row repeats its keys: 0.1 µs each in place of 2.7.
@lru_cache(maxsize=1024)
def word(text: str) -> str:
    """`createdAt`, `Created At` and `created-at` as `created_at`."""
    return re.sub(r"[\s()-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text.strip("\ufeff \t\xa0)"))).lower()


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(_words()[name])


@cache
def meanings(key: str) -> dict[str, str]:
    """Each spelling of a value of that key, with our own."""
    return {spelling: meaning for meaning, spellings in _words()[key].items() for spelling in spellings}


@cache
def columns(kind: str) -> dict[str, tuple[str, int]]:
    """For each name of a column in a row of that kind: our key, and the name's place in the order of choice."""
    names = _words()["columns"]
    keys = names[kind] if kind == "test" else names["any"] | names[kind]
    return {name: (key, place) for key, spellings in keys.items() for place, name in enumerate(spellings)}


@lru_cache(maxsize=1024)
def loose_word(text: str) -> str:
    """As `word`, but `testname` and `buildid` are known too."""
    return _by_letters().get(word(text).replace("_", ""), word(text))


@cache
def _by_letters() -> dict[str, str]:
    return {name.replace("_", ""): name for kind in ("ci_job", "test") for name in columns(kind)}


def is_column(name: str) -> bool:
    return len(name) < 40 and any(word(name) in columns(kind) for kind in ("ci_job", "report"))
