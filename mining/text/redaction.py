"""Replaces tokens, keys, signed URLs and passwords, without moving any line."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import re2

from mining.assets import knowledge
from mining.errors import FailmineError

_DATA = "text/data/secrets.toml"
_SHORTEST_SECRET = 10
_REMEMBERED_CHARS = 200


def redact(text: str) -> str:
    """The text must be well formed. Redacting twice equals redacting once."""
    if len(text) < _SHORTEST_SECRET:
        return text
    return _remembered(text) if len(text) <= _REMEMBERED_CHARS else _redacted(text)


def _redacted(text: str) -> str:
    return redact_utf8(text.encode()).decode()


def redact_utf8(data: bytes) -> bytes:
    """As `redact`, for a text that is already encoded."""
    scanner, secrets = _secrets()
    # One pass tells which kinds are there; nearly always, none.
    spans = sorted(span for index in scanner.Match(data) or () for span in _spans(data, *secrets[index]))
    if not spans:
        return data
    parts, position = [], 0
    for start, end, name in spans:
        if end > position:
            placeholder = b"[REDACTED:%s]" % name if start >= position else b""
            parts += [data[position:start], placeholder, b"\n" * data.count(b"\n", max(start, position), end)]
            position = end
    # A secret's edge may part a character.
    return b"".join([*parts, data[position:]]).decode(errors="replace").encode()


_remembered = lru_cache(maxsize=20_000)(_redacted)


def _spans(data: bytes, name: bytes, pattern: Any) -> Iterator[tuple[int, int, bytes]]:
    for match in pattern.finditer(data):
        start, end = match.span(match.lastindex or 0)
        yield start, end, name


@cache
def _secrets() -> tuple[Any, list[tuple[bytes, Any]]]:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = 128 * 2**20
    options.log_errors = False
    scanner, secrets = re2.Set.SearchSet(options), []
    for secret in knowledge(_DATA)["secret"]:
        try:
            secrets.append((secret["name"].encode(), re2.compile(secret["pattern"].encode(), options)))
        except re2.error as error:
            raise FailmineError(f"{_DATA}: the pattern of {secret['name']} is not valid: {error}") from error
        scanner.Add(secret["pattern"].encode())
    scanner.Compile()
    return scanner, secrets
