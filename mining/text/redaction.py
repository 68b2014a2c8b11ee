"""Replaces tokens, keys, signed URLs and passwords, without moving any line."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from mining import patterns
from mining.assets import knowledge
from mining.errors import FailmineError
from mining.text.credentials import SECRETS, credentials_in, looks_random
from mining.text.disguises import Undisguised
from mining.text.scanner import Scanner

_CREDENTIAL = b"credential"
# Enough for the line above a name and the line below it, and for the longest private key with a stamp on each line.
_AROUND_BYTES, _KEY_BYTES = 300, 20_000
_LONGEST_REPEATED, _MOST_REPEATED = 200, 20
_SHORTEST_SECRET = 7
_SHORTEST_PIECE = 5
_PART = re.compile(r"\{([a-z]+)\}")

# A secret's start and end, and its kind.
_Span = tuple[int, int, bytes]


class _Secret(NamedTuple):
    name: bytes
    pattern: Any
    can_be_harmless: bool


class _Rules(NamedTuple):
    scanner: Any
    secrets: list[_Secret]
    harmless: Any


def redact(text: str) -> str:
    """The text must be well formed. Redacting twice equals redacting once."""
    if len(text) < _SHORTEST_SECRET:
        return text
    data = text.encode()
    redacted = redact_utf8(data)
    return text if redacted is data else redacted.decode()


def redact_utf8(data: bytes) -> bytes:
    """As `redact`, for a text that is already encoded. With no secret in it, the very same object comes back."""
    spans = sorted(_spans(data), key=lambda span: (span[0], -span[1], span[2] == _CREDENTIAL, span[2]))
    if not spans:
        return data
    view, position = memoryview(data), 0
    parts: list[bytes | memoryview] = []
    for start, end, name in spans:
        if end > position:
            placeholder = b"[REDACTED:%s]" % name if start >= position else b""
            parts += [view[position:start], placeholder, b"\n" * data.count(b"\n", max(start, position), end)]
            position = end
    return b"".join([*parts, view[position:]])


def secrets_in(data: bytes) -> set[str]:
    """What `redact_utf8` would remove."""
    return {data[start:end].decode(errors="replace") for start, end, _ in _spans(data)}


def without_pieces(text: str, secrets: Collection[str]) -> str:
    """Without those secrets, and without any word that is a piece of one, in whatever letter case."""
    lowered = "\n".join(secrets).lower()
    whole = (re.escape(secret) for secret in sorted(secrets, key=len, reverse=True))
    found = re.compile(rf"\[REDACTED:[a-z-]+\]|({'|'.join(whole)}|[^\W_]{{{_SHORTEST_PIECE},}})", re.IGNORECASE)
    return found.sub(lambda word: "[REDACTED:piece]" if word[1] and word[1].lower() in lowered else word[0], text)


def _spans(data: bytes) -> list[_Span]:
    found = [span for start, end in _passages(data) for span in _spans_in(data[start:end], start)]
    # A secret that is known by its place in one line may stand bare in another.
    names = {data[start:end]: name for start, end, name in found if end - start <= _LONGEST_REPEATED}
    for secret in islice(filter(looks_random, names), _MOST_REPEATED):
        found += ((*copy.span(), names[secret]) for copy in re.finditer(re.escape(secret), data))
    return found


def _passages(data: bytes) -> Iterator[tuple[int, int]]:
    """The whole lines around each trigger. Most logs have few, and finding them takes one native pass."""
    if len(data) <= _AROUND_BYTES:
        yield 0, len(data)
        return
    start = end = 0
    offsets, groups = _triggers().matches(data)
    for offset, is_key in sorted(zip(offsets.tolist(), groups.tolist(), strict=True)):
        reach = offset + (_KEY_BYTES if is_key else _AROUND_BYTES)
        if offset - _AROUND_BYTES > end and (above := data.rfind(b"\n", end, offset - _AROUND_BYTES)) > end:
            yield start, end
            start = above + 1
        if reach > end:
            end = data.find(b"\n", reach) + 1 or len(data)
    yield start, end


def _spans_in(written: bytes, offset: int) -> Iterator[_Span]:
    passage = Undisguised(written)
    for start, end, name in _secrets_of(passage.text):
        start, end = passage.written_span(start, end)
        yield offset + start, offset + end, name


def _secrets_of(text: bytes) -> Iterator[_Span]:
    rules = _rules()
    # One pass tells which kinds are there; nearly always, none.
    for index in rules.scanner.Match(text) or ():
        if index == len(rules.secrets):
            yield from ((start, end, _CREDENTIAL) for start, end in credentials_in(text))
            continue
        secret = rules.secrets[index]
        for match in secret.pattern.finditer(text):
            if not (secret.can_be_harmless and rules.harmless.Match(match[0])):
                start, end = match.span(match.lastindex or 0)
                yield start, end, secret.name


@cache
def _triggers() -> Scanner:
    return Scanner([knowledge(SECRETS)["triggers"], ["PRIVATE KEY"]])


@cache
def _rules() -> _Rules:
    known = knowledge(SECRETS)
    entries = [(entry, section == "places") for section in ("shapes", "places") for entry in known[section]]
    written = [_PART.sub(lambda part: known["parts"][part[1]], entry["pattern"]).encode() for entry, _ in entries]
    try:
        return _Rules(
            patterns.compiled_set([*written, known["pairs"]["named"].encode()], any_bytes=True),
            [
                _Secret(entry["name"].encode(), patterns.compiled(pattern, any_bytes=True), is_place)
                for (entry, is_place), pattern in zip(entries, written, strict=True)
            ],
            patterns.compiled_set((entry["pattern"].encode() for entry in known["harmless"]), any_bytes=True),
        )
    except patterns.PatternError as error:
        raise FailmineError(f"{SECRETS}: {error.pattern!r} is not valid: {error}") from error
