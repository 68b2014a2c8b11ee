"""What an error's own words say about its role."""

import re
from functools import cache, lru_cache
from typing import Literal

from mining.assets import knowledge
from mining.errors import FailmineError
from mining.records import Trace

ROLES = "diagnosis/data/roles.toml"
# A role shows at the start of a message; further on, it may quote anything.
_OPENING_CHARS = 400

Kind = Literal["wrapper", "retry", "follower", "abort", "probe"]


def headline(trace: Trace) -> str:
    """The error as Python would print it."""
    return f"{trace.error_type}: {trace.message}".removesuffix(": ") if trace.error_type else trace.message


def reason_to_be(kind: Kind, trace: Trace) -> str | None:
    """Why the error's words make it one of this kind, if they do."""
    opening = headline(trace)[:_OPENING_CHARS]
    return _reason(kind, opening) or (_reason("retry", opening) if kind == "wrapper" else None)


@lru_cache(maxsize=8192)
def _reason(kind: Kind, text: str) -> str | None:
    return next((reason for reason, pattern in _patterns(kind) if pattern.search(text)), None)


@cache
def _patterns(kind: Kind) -> list[tuple[str, re.Pattern[str]]]:
    patterns = []
    for rule in knowledge(ROLES)[kind]:
        try:
            patterns.append((rule["reason"], re.compile(rule["pattern"])))
        except re.error as error:
            raise FailmineError(f"{ROLES}: the pattern of {rule['reason']!r} is not valid: {error}") from error
    return patterns
