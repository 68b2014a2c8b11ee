"""Takes out of a message what differs between two copies of one failure."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from mining.errors import FailmineError
from mining.patterns import PatternSet
from mining.signatures.patterns import data_file

# An error says what it is near its start. The cut also bounds the time that any pattern can take.
_READ_CHARS = 4000
_CHARS_WITH_STACKS = 30_000
_MOST_LEADS = 4
_MASKED_CHARS = 800
_PLAIN_QUOTES = str.maketrans("‘’“”\t\xa0", "''\"\"  ")
# A traceback inside a message: its head, and each frame with the source lines that are indented below it.
_QUOTED_STACK = re.compile(
    r'^(?: {0,40}(?:Original )?Traceback \(most recent.*\n|( {0,40})File ".*\n(?:\1 +\S.*\n){0,3})', re.MULTILINE
)
_SPACES = re.compile(r"  +")
# A line that ends in a colon, a comma or an open bracket is not finished.
_LINE_END = re.compile(r"(?<=[^\s:,(\[{]) ?\n")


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
def _any_of(field: str, form: str = "{}") -> re.Pattern[str]:
    return _compile(field, form.format("|".join(entry[0] for entry in data_file("masks")[field])))


def _advice() -> re.Pattern[str]:
    return _any_of("advice", "(?:{}).*")


@cache
def _has_advice() -> PatternSet:
    """Most messages have none, and RE2 finds that out far sooner."""
    return PatternSet([("masks.toml, advice", f"(?m){pattern}") for pattern, _ in data_file("masks")["advice"]])


@cache
def _masks(*, of_facts: bool) -> list[tuple[str, re.Pattern[str], str]]:
    return [
        (entry["name"], _compile(entry["name"], entry["pattern"]), entry.get("becomes", f"<{entry['name']}>"))
        for entry in data_file("masks")["mask"]
        if entry.get("is_fact", False) == of_facts
    ]


# This cache saves 4% of diagnosing the CuPy history.
@lru_cache(maxsize=1024)
def _without_advice(text: str) -> str:
    text = _QUOTED_STACK.sub("", text) if "File " in text else text
    text = _SPACES.sub(" ", text[:_READ_CHARS].translate(_PLAIN_QUOTES))
    return (_advice().sub("", text) if _has_advice().matching(text) else text).strip()


def without_advice(text: str) -> str:
    """The start of the text, with plain quotes and single spaces, less what is printed whatever the error was."""
    return _without_advice(text[:_CHARS_WITH_STACKS])


def _gist(text: str) -> str:
    """The part of a message that says what went wrong: its first line, and on a second line all that follows."""
    if found := _any_of("focus").search(text):
        text = found[found.lastindex or 0]
    text = _any_of("tails").split(text, maxsplit=1)[0]
    for _ in range(_MOST_LEADS):
        lead = _any_of("leads", r"\A(?:{})\s*(?=\S)").match(text)
        if not lead:
            break
        text = text[lead.end() :]
    lines = (" ".join(part.split()) for part in _LINE_END.split(text, maxsplit=1))
    return "\n".join(filter(None, lines))[:_MASKED_CHARS]


def masked(text: str, *, facts: bool) -> str:
    """With the masks that hide facts, such as numbers, or else with the others."""
    for _, pattern, placeholder in _masks(of_facts=facts):
        text = pattern.sub(placeholder, text)
    return text.strip()


# This cache saves 13% of diagnosing the CuPy history.
@lru_cache(maxsize=4096)
def _forms(text: str) -> tuple[str, str]:
    with_facts = masked(_gist(text), facts=False)
    return with_facts, masked(with_facts, facts=True)


def facts_of(message: str) -> str:
    """The message without addresses, times, ids and folders, but with its numbers."""
    return _forms(without_advice(message))[0]


def template_of(message: str) -> str:
    """The message with all its variable parts masked. Whatever follows its first line is on a second."""
    return _forms(without_advice(message))[1]


def first_line(template: str) -> str:
    """Without its full stop, which people and programs drop. `sql/match/lines.sql` does the same."""
    return template.partition("\n")[0].rstrip(" .!")


def without_stock_phrases(template: str) -> str:
    """What a message says beyond the phrases that a language prints for countless unrelated faults."""
    return _any_of("stock", "(?i){}").sub("", template)


def without_title_noise(masked: str) -> str:
    return _any_of("title_noise").sub("", masked)


def masked_in(message: str) -> tuple[Masked, ...]:
    """What `template_of` hides, each piece once."""
    found = [Masked("advice", advice[0]) for advice in _advice().finditer(message[:_READ_CHARS])]
    text = _gist(without_advice(message))
    for name, pattern, placeholder in (*_masks(of_facts=False), *_masks(of_facts=True)):
        found += [Masked(name, piece[0]) for piece in pattern.finditer(text)]
        text = pattern.sub(placeholder, text)
    return tuple(dict.fromkeys(found))
