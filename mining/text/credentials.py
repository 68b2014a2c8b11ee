"""Finds the value that goes with a secret's name, however the two are joined.

Three things decide: how sure the name is, how firmly it is linked to the value, and what the value looks like. The
words for each are under `[pairs]` in secrets.toml.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from types import SimpleNamespace
from typing import Literal, NamedTuple

from mining import patterns
from mining.assets import knowledge

SECRETS = "text/data/secrets.toml"
# A longer value is judged by its start, so that a line full of names takes linear time.
_JUDGED_BYTES = 300
_CONTEXT_BYTES, _LINK_BYTES, _QUOTED_BYTES = 200, 400, 20_000
_SHORTEST, _SHORTEST_TOKEN, _SHORTEST_WORD = 4, 6, 8

# A quote closes a value only where something ends, since the value may hold quotes itself.
_AFTER_QUOTE = rb"(?:[\s,;:)\]}>/&|.\\]|$)"
_QUOTED = re.compile(rb"""(?P<quote>["'`])["']{0,4}+(?P<value>[^\r\n]*?)["'`]{0,4}(?P=quote)""" + _AFTER_QUOTE)
_EMPTY = re.compile(rb"""(["'])\1""" + _AFTER_QUOTE)
_BARE = re.compile(
    rb"""["'`]{0,5}+(?P<value>(?:(?![&;,][A-Za-z_][\w-]{0,40}=[^=\s]|</|["'`]{1,5}%s|\]\]>)\S)*+)""" % _AFTER_QUOTE
)
_WRAPPING = re.compile(rb"""(?:(?:Secret\w{0,8}|Some|str|String(?:::from)?)\(|\[)?[bfru]?(?=["'])|<!\[CDATA\[|""")
_PLACEHOLDER = re.compile(rb"\[REDACTED:[a-z-]+\]")
_LINE_END = re.compile(rb"""[ \t"']*(?:[\r\n<]|#\s|$)""")
_NEXT_WORD = re.compile(rb"""["'`]? \w+(?:\s|$)""")
_LETTER_AND_DIGIT = re.compile(rb"[a-z]\W?\d|\d\W?[a-z]")
_RUN = re.compile(rb"[A-Za-z0-9+_-]{12,}")
_KIND_OF_CHARACTER = re.compile(rb"[0-9]+|[A-Z]?[a-z]+|[A-Z]+|[_+-]")
_WORDS = re.compile(rb"[A-Za-z_][A-Za-z_.-]*")
_CALL = re.compile(rb"[A-Za-z_][\w.:]*(?:[(\[<]|->)")
_IN_TEST_ID = re.compile(rb"(?:::|\btest)[\w.]*\[[^\s\]]*$", re.IGNORECASE)

Link = Literal["assigned", "labelled", "near"]


class _Pair(NamedTuple):
    # What precedes the name on its line.
    before: bytes
    name: bytes
    link: Link
    # True for NAME=value with no space, as in a shell.
    is_tight: bool
    value: bytes
    is_quoted: bool
    ends_line: bool
    # True if a word follows the value.
    starts_sentence: bool


def credentials_in(text: bytes) -> Iterator[tuple[int, int]]:
    """The start and end of each secret value."""
    words, done = _words(), 0
    for name in words.named.finditer(text):
        start, end = name.span()
        if start < done:
            continue
        for link, pattern in words.links:
            if (linked := pattern.match(text, end, end + _LINK_BYTES)) and (
                span := _secret_after(text, start, linked, link)
            ):
                yield span
                done = span[1]
                break


def looks_random(value: bytes) -> bool:
    """Whether it has a stretch that changes between digits, capitals and small letters more often than words do."""
    for run in _RUN.findall(value):
        pieces = _KIND_OF_CHARACTER.findall(run)
        changes = sum(one.isalnum() and other.isalnum() for one, other in pairwise(pieces))
        if changes >= 5 and 4 * changes >= len(run) - 4 * run.count(b"-"):
            return True
    return False


def _secret_after(text: bytes, name_start: int, linked: re.Match[bytes], link: Link) -> tuple[int, int] | None:
    at = _WRAPPING.match(text, linked.end()).end()  # type: ignore[union-attr]
    start, end, is_quoted = _value_at(text, at, at + _JUDGED_BYTES)
    if end - start < _SHORTEST:
        return None
    pair = _Pair(
        before=text[max(name_start - _CONTEXT_BYTES, 0) : name_start].rpartition(b"\n")[2],
        name=text[name_start : linked.start()],
        link=link,
        is_tight=linked[0] == b"=",
        value=text[start:end],
        is_quoted=is_quoted,
        ends_line=bool(_LINE_END.match(text, end)),
        starts_sentence=bool(_NEXT_WORD.match(text, end)),
    )
    if not _is_secret(pair):
        return None
    return (start, end) if end < at + _JUDGED_BYTES // 2 else _value_at(text, at, len(text))[:2]


def _value_at(text: bytes, at: int, limit: int) -> tuple[int, int, bool]:
    if _EMPTY.match(text, at, limit):
        return at, at, True
    if quoted := _QUOTED.match(text, at, min(limit, at + _QUOTED_BYTES)):
        return *quoted.span("value"), True
    start, end = _BARE.match(text, at, limit).span("value")  # type: ignore[union-attr]
    return start, start + len(text[start:end].rstrip(b".,;:)]}>\\")), False


def _is_secret(pair: _Pair) -> bool:
    words, value = _words(), pair.value
    if words.other_name.search(pair.name) or words.other_context.search(pair.before):
        return False
    if placeholder := _PLACEHOLDER.match(value + b"]"):
        # An earlier release stopped at punctuation, and left the rest.
        rest = value[placeholder.end() :]
        return pair.link != "near" and not pair.is_quoted and len(rest) > _SHORTEST
    is_working_folder = pair.name.lower() == b"pwd" and value.startswith(b"/")
    if is_working_folder or words.other_value.match(value):
        return False
    if looks_random(value):
        return True
    if pair.link == "near" or words.reference.match(value) or _IN_TEST_ID.search(pair.before):
        return False
    if pair.link == "labelled" and pair.starts_sentence and not _LETTER_AND_DIGIT.search(value):
        return False
    if words.sure_name.search(pair.name):
        return pair.is_quoted or _is_bare_secret(pair)
    is_token = words.token_name.search(pair.name) and len(value) >= _SHORTEST_TOKEN and not words.count.fullmatch(value)
    return bool(is_token) and (b" " not in value if pair.is_quoted else _is_bare_token(pair))


def _is_bare_secret(pair: _Pair) -> bool:
    """Without quotes, words may be prose or source code."""
    value = pair.value
    if _CALL.match(value) or value.lower().rpartition(b".")[2].lstrip(b"_") == pair.name.lower().rpartition(b".")[2]:
        return False
    if not _WORDS.fullmatch(value):
        return not (_words().count.fullmatch(value) and b"PASS" not in pair.name.upper())
    is_variable = b"." in value or b"_" in value
    if pair.is_tight:
        return pair.name.isupper() or pair.ends_line or not (is_variable or pair.before.rstrip().endswith((b"(", b",")))
    return pair.ends_line and (len(value) >= _SHORTEST_WORD or pair.name.isupper() or pair.link == "assigned")


def _is_bare_token(pair: _Pair) -> bool:
    """Parsers and language models have tokens too."""
    if _CALL.match(pair.value) or not pair.value[:1].isalnum():
        return False
    if _WORDS.fullmatch(pair.value):
        is_long_word = pair.value.isalpha() and pair.value.islower() and len(pair.value) >= _SHORTEST_WORD
        return is_long_word and pair.ends_line and not pair.before.rstrip()[-1:].isalpha()
    return any(map(pair.value.__contains__, b"0123456789"))


@cache
def _words() -> SimpleNamespace:
    known = knowledge(SECRETS)["pairs"]
    lists = {key: "|".join(f"(?:{each})" for each in entries).encode() for key, entries in known["words"].items()}
    return SimpleNamespace(
        **{key: re.compile(pattern) for key, pattern in lists.items()},
        named=patterns.compiled(known["named"].encode(), any_bytes=True),
        links=[(entry["link"], re.compile(entry["pattern"].encode())) for entry in known["links"]],
    )
