"""What an error's own words say about its role."""

from functools import cache, lru_cache
from typing import Any, Literal

import re2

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
    reasons = reasons_in(headline(trace)[:_OPENING_CHARS])
    return reasons.get(kind) or (reasons.get("retry") if kind == "wrapper" else None)


@lru_cache(maxsize=8192)
def reasons_in(text: str) -> dict[str, str]:
    """For each kind that the words fit, the first rule's reason."""
    patterns, meanings = _rules()
    return dict(meanings[index] for index in sorted(patterns.Match(text.encode()) or (), reverse=True))


@cache
def _rules() -> tuple[Any, list[tuple[str, str]]]:
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 64 << 20
    patterns, meanings = re2.Set.SearchSet(options), []
    for kind, rules in knowledge(ROLES).items():
        for rule in rules:
            try:
                patterns.Add("|".join(f"(?:{pattern})" for pattern in rule["patterns"]).encode())
            except re2.error as error:
                raise FailmineError(f"{ROLES}: a pattern of {rule['reason']!r} is not valid") from error
            meanings.append((kind, rule["reason"]))
    patterns.Compile()
    return patterns, meanings
