"""What an error's own words say about its part in a failure."""

import re
from functools import cache, lru_cache
from typing import Literal, get_args

from mining.assets import knowledge
from mining.patterns import PatternSet
from mining.records import Trace
from mining.traces.telling_lines import is_vague
from mining.traces.wording import is_phrase, is_statement

MESSAGES = "diagnosis/data/messages.toml"
# That shows at the start of a message; further on, it may quote anything.
_OPENING_CHARS = 400
_VERDICT = re.compile(r"(?i)fail|exit|abort")
_QUOTED = re.compile(r"""(?i)(?:fail|error|exited|died|attempts|retries)[^:'"(\n]{0,40}(?:: +|(?<= )['"(])([^\n]+)""")
_EXCEPTION = re.compile(r"[\w.]+(?:Error|Exception)[:(].")
_COMMAND = re.compile(r"(?i)\bcommand\b|extension")

Part = Literal[
    "wrapper", "retry", "abort", "lost_peer", "follower", "probe", "quoting", "waited", "clean_up", "missing_file"
]


def headline(trace: Trace) -> str:
    """The error as Python would print it."""
    return f"{trace.error_type}: {trace.message}".removesuffix(": ") if trace.error_type else trace.message


def parts_of(trace: Trace) -> frozenset[Part]:
    return parts_in(headline(trace)[:_OPENING_CHARS])


# A broken test fails in the same words in every run: this saves 4% of diagnosing the CuPy history.
@lru_cache(maxsize=8192)
def parts_in(text: str) -> frozenset[Part]:
    patterns, parts = _patterns()
    found = {parts[at] for at in patterns.matching(text)}
    error_type, _, message = text.partition(": ")
    is_bare_verdict = error_type.endswith(("Error", "Exception")) and _VERDICT.search(message)
    if "retry" in found or (is_bare_verdict and is_vague(message, most_other_words=0)):
        found.add("wrapper")
    if "wrapper" in found and _quotes_error(message):
        found.add("quoting")
    return frozenset(found)


def _quotes_error(message: str) -> bool:
    """Whether a wrapper goes on, after a colon or in quotation marks, to the error that it wraps."""
    quoted = _QUOTED.search(message.partition("\n")[0])
    if not quoted or _COMMAND.search(message, 0, quoted.start(1)):
        return False
    inner = quoted[1].partition("', ")[0]
    is_said = (is_phrase(inner) or is_statement(inner)) and not is_vague(inner, most_other_words=0)
    return "wrapper" not in parts_in(inner) and (is_said or bool(_EXCEPTION.match(inner)))


@cache
def _patterns() -> tuple[PatternSet, list[Part]]:
    data = knowledge(MESSAGES)
    entries = [(part, entry["pattern"]) for part in get_args(Part) for entry in data.get(part, ())]
    return PatternSet([(MESSAGES, pattern) for _, pattern in entries]), [part for part, _ in entries]
