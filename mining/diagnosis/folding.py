"""Makes one row of all the copies of a failure. The fullest copy gives its text, and the gravest its role."""

import re
from dataclasses import dataclass

from mining.diagnosis.candidates import Candidate
from mining.diagnosis.choosing import Choice
from mining.records import Identity, Signature, Trace
from mining.traces.findings import FINDING
from mining.traces.statements import ERROR_LINE, EXCEPTION

_ROLES = ("cause", "victim", "wrapper", "survived")
# Their signatures leave out the place, yet each place is a failure of its own.
_PLACED_FORMATS = (FINDING, "compiler", "gtest", "catch2", "boost-test", "doctest")
_NOT_LETTERS = re.compile(r"0x[0-9a-f]+|[^a-z]+")
# Shorter messages, such as "timed out", occur inside unrelated ones.
_SHORTEST_QUOTE = 16
_LONGEST_QUOTE = 120
# Looking for restatements compares pairs, so only the first distinct errors are looked in.
_MOST_COMPARED = 200


@dataclass(slots=True, eq=False)
class Copy:
    """A candidate as a row would show it."""

    candidate: Candidate
    trace: Trace
    identity: Identity
    signature: Signature
    # The thread outside which it is no recurrence.
    scope: str | None = None


@dataclass(slots=True, eq=False)
class Row:
    shown: Copy
    judged: Candidate
    repeats: int = 0


def folded(copies: list[Copy], choice: Choice) -> dict[Candidate, Row]:
    def gravity(copy: Copy) -> tuple[bool, int, bool]:
        judged = choice.judgements[copy.candidate]
        return copy.candidate is not choice.primary, _ROLES.index(judged.role), not judged.may_have_failed

    ordered = sorted(copies, key=gravity)
    firsts: dict[tuple[object, ...], Copy] = {}
    first_of = {each: firsts.setdefault(_key(each), each) for each in ordered}
    distinct = list(firsts.values())
    # A test's error is often printed once more, by a logger or a retry helper, without the test's name.
    named = {(each.signature.signature_id, each.candidate.step): each for each in distinct[::-1] if each.trace.test_id}
    bare = [each for each in distinct if not each.trace.test_id and each.trace.format != FINDING]
    bare = [each for each in bare if not choice.judgements[each.candidate].evidence.is_taught]
    same = {each: whole for each in bare if (whole := named.get((each.signature.signature_id, each.candidate.step)))}
    # That the job got over an error once says nothing of the next time.
    live = [each for each in distinct if each not in same and choice.judgements[each.candidate].role != "survived"]
    quoted = _restated([each for each in bare if each not in same], live)

    rows: dict[Copy, Row] = {}
    row_of = {}
    for each, first in first_of.items():
        whole = same.get(first) or quoted.get(first) or first
        row = row_of[each.candidate] = rows.get(whole) or rows.setdefault(whole, Row(whole, each.candidate))
        row.repeats += each is whole or not (first in quoted or each.candidate.evidence.is_mentioned)
        row.repeats += each.candidate.further_cases
    return row_of


def _key(copy: Copy) -> tuple[object, ...]:
    trace = copy.trace
    place = (trace.frames[:1], trace.message.partition("\n")[0]) if trace.format in _PLACED_FORMATS else None
    return copy.signature.signature_id, trace.test_id, place


def _restated(bare: list[Copy], distinct: list[Copy]) -> dict[Copy, Copy]:
    """Lines that quote an error, or name its code, where their step also shows it with its stack."""
    lines = [each for each in bare if not each.candidate.evidence.has_stack]
    full = [each for each in distinct if each.candidate.evidence.has_stack][:_MOST_COMPARED] if lines else []
    if not full:
        return {}
    by_code = {(each.identity.error_code, each.candidate.step): each for each in full[::-1] if each.identity.error_code}
    by_words = {
        words: each
        for each in reversed(full)
        for link in (each.trace, *each.trace.chain)
        if len(words := _letters(link.message)[:_LONGEST_QUOTE]) >= _SHORTEST_QUOTE
    }
    restated = {}
    for each in lines:
        words, step = _letters(each.trace.message), each.candidate.step
        quoted = (
            whole
            for said, whole in by_words.items()
            if len(words) >= _SHORTEST_QUOTE and (said in words or words in said) and whole.candidate.step == step
        )
        is_loose = each.trace.format in (ERROR_LINE, EXCEPTION)
        if whole := next(quoted, by_code.get((each.identity.error_code or "", step)) if is_loose else None):
            restated[each] = whole
    return restated


def _letters(message: str) -> str:
    return _NOT_LETTERS.sub("", message.partition("\n")[0][:1000].lower())
