"""Takes out of a message what differs between two copies of one failure."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from mining.errors import FailmineError
from mining.signatures.patterns import data_file

# An error says what it is near its start. The cut also bounds the time that any pattern can take.
READ_CHARS = 4000
_MASKED_CHARS = 800
_PLAIN_QUOTES = str.maketrans("‘’“”\t\xa0", "''\"\"  ")
_SPACES = re.compile(r"  +")


@dataclass(frozen=True, slots=True)
class Masked:
    """A piece of a message that a mask hid."""

    mask: str
    text: str


def _compile(name: str, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.MULTILINE)
    except re.error as error:
        raise FailmineError(f"masks.toml, {name}: {error}") from error


@cache
def _advice() -> re.Pattern[str]:
    return _compile("advice", f"(?:{'|'.join(data_file('masks')['advice'])}).*")


@cache
def _tails() -> re.Pattern[str]:
    return _compile("tails", "|".join(data_file("masks")["tails"]))


@cache
def _masks() -> list[tuple[str, re.Pattern[str], str]]:
    return [
        (entry["name"], _compile(entry["name"], entry["pattern"]), entry.get("becomes", f"<{entry['name']}>"))
        for entry in data_file("masks")["mask"]
    ]


@lru_cache(maxsize=4096)
def _without_advice(text: str) -> str:
    return _advice().sub("", _SPACES.sub(" ", text.translate(_PLAIN_QUOTES))).strip()


def without_advice(text: str) -> str:
    """The start of the text, with plain quotes and single spaces, less what is printed whatever the error was."""
    return _without_advice(text[:READ_CHARS])


def _gist(message: str) -> str:
    return " ".join(_tails().split(without_advice(message), maxsplit=1)[0].split())[:_MASKED_CHARS]


@lru_cache(maxsize=4096)
def _mask(text: str) -> str:
    for _, pattern, placeholder in _masks():
        text = pattern.sub(placeholder, text)
    return text.strip()


def template_of(message: str) -> str:
    """The message on one line, with its variable parts masked."""
    return _mask(_gist(message))


def masked_in(message: str) -> tuple[Masked, ...]:
    """What `template_of` hides, each piece once."""
    found = [Masked("advice", advice[0]) for advice in _advice().finditer(message[:READ_CHARS])]
    text = _gist(message)
    for name, pattern, placeholder in _masks():
        found += [Masked(name, piece[0]) for piece in pattern.finditer(text)]
        text = pattern.sub(placeholder, text)
    return tuple(dict.fromkeys(found))
