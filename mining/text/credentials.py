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
_SHORTEST, _SHORTEST_TOKEN, _SHORTEST_WORD, _SHORTEST_KEY = 4, 6, 8, 14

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
_PHRASE = re.compile(
    rb"""(%s(?: %s){1,11})(?=[ \t"']*(?:[\r\n]|$)|[ \t]+#\s|[,;&] ?[\w ]{1,30}[=:])"""
    % ((rb"""(?!#\s)[^\s=|(){}\[\]<>:;,"'`]++""",) * 2)
)
_ONE_TOKEN = re.compile(rb"(?!_Z)[\w+/-]+={0,2}")
_WORD_OF_A_NAME = re.compile(rb"[A-Za-z][a-z]{0,2}?(?:[aeiou]+[b-df-hj-np-tv-z]{1,2})+[aeiouy]?(?![a-z])")
_DIGEST = re.compile(rb"[0-9a-f-]+")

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
    phrase = None if is_quoted else _PHRASE.match(text, at, at + _JUDGED_BYTES)
    if end - start < _SHORTEST and not phrase:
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
    if phrase and _is_passphrase(pair, phrase[1]):
        return phrase.span(1)
    if end - start < _SHORTEST or not _is_secret(pair):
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
    if pair.name.lower() == b"key":
        return _is_secret_key(pair)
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


def _is_passphrase(pair: _Pair, phrase: bytes) -> bool:
    """Several words without quotes. A first word that looks random is the whole secret."""
    words = _words()
    if not words.phrase_name.search(pair.name) or not words.setting_context.search(pair.before):
        return False
    if pair.link == "near" and not pair.before.endswith(b"ENV "):
        return False
    is_other = (
        words.other_name.search(pair.name) or words.other_value.match(phrase) or words.reference.match(pair.value)
    )
    return not (
        is_other or looks_random(pair.value) or words.shell_context.search(pair.before) or words.message.search(phrase)
    )


def _is_secret_key(pair: _Pair) -> bool:
    """Names are made of words, and a cache's keys are digests, which are in one letter case."""
    value = pair.value
    if pair.link == "near" or b"cache" in pair.before.lower() or not _ONE_TOKEN.fullmatch(value):
        return False
    if _DIGEST.fullmatch(value):
        return looks_random(value) and bool(_words().key_context.search(pair.before))
    pieces = re.split(rb"[_/-]", value)
    return any(map(_is_scrambled, pieces if any(map(_WORD_OF_A_NAME.fullmatch, pieces)) else [b"".join(pieces)]))


def _is_scrambled(value: bytes) -> bool:
    in_words = sum(map(len, _WORD_OF_A_NAME.findall(value)))
    is_mixed = not (value.islower() or value.isupper())
    return len(value) >= _SHORTEST_KEY and is_mixed and 2 * in_words <= len(value) and looks_random(value)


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
