"""Makes one case of all the copies of a failure."""

import re

from mining.diagnosis.cases import Case
from mining.traces.statements import ERROR_LINE, EXCEPTION

_WEIGHT = {"guessed": 0, "survived": 1, "wrapper": 2, "stated": 3, "fatal": 4}
_WEAK = ("guessed", "survived")
_LOOSE_FORMATS = (ERROR_LINE, EXCEPTION)
_NOT_LETTERS = re.compile(r"0x[0-9a-f]+|[^a-z]+")
# Shorter messages, such as "timed out", occur inside unrelated ones.
_SHORTEST_QUOTE = 16
_LONGEST_QUOTE = 120
# Looking for restatements compares pairs, so only the first distinct errors are looked in.
_MOST_COMPARED = 200


def folded(cases: list[Case]) -> list[Case]:
    """One case for each failed test and each other distinct error, in the order of their first copies."""
    by_key: dict[tuple[str, str | None], Case] = {}
    for case in cases:
        first = by_key.setdefault((case.signature.signature_id, case.trace.test_id), case)
        if first is not case:
            _absorb(first, case)
    return _without_restatements(_without_nameless_copies(list(by_key.values())))


def _absorb(kept: Case, copy: Case) -> None:
    if (kept.standing == "guessed" and copy.standing != "guessed") or (copy.has_stack and not kept.has_stack):
        kept.trace = copy.trace
    if "guessed" not in (kept.standing, copy.standing):
        kept.repeats += copy.repeats
    kept.last_line = max(kept.last_line, copy.last_line)
    kept.standing = max(kept.standing, copy.standing, key=_WEIGHT.__getitem__)


def _without_nameless_copies(cases: list[Case]) -> list[Case]:
    """A test's error is often printed once more, by a logger or a retry helper, without the test's name."""
    named = {case.signature.signature_id: case for case in reversed(cases) if case.trace.test_id}
    kept = []
    for case in cases:
        test = None if case.trace.test_id else named.get(case.signature.signature_id)
        if test:
            test.repeats += case.repeats if case.standing != "guessed" else 0
        else:
            kept.append(case)
    return kept


def _without_restatements(cases: list[Case]) -> list[Case]:
    """Drops lines that quote an error, or name its code, where the text also shows it more fully."""
    bare = [case for case in cases if not case.has_stack and not case.trace.test_id]
    if not bare:
        return cases
    by_words = _by_words(cases)
    by_code: dict[str | None, Case] = {}
    for case in sorted(cases, key=lambda case: (case.standing in _WEAK, not case.has_stack, not case.trace.error_type)):
        by_code.setdefault(case.identity.error_code, case)
    dropped = set()
    for case in bare:
        is_loose_line = case.identity.error_code and case.trace.format in _LOOSE_FORMATS
        full = _quoted_by(case, by_words) or (by_code[case.identity.error_code] if is_loose_line else None)
        if full and full is not case and (full.standing not in _WEAK or case.standing in _WEAK):
            full.last_line = max(full.last_line, case.last_line)
            dropped.add(case)
    return [case for case in cases if case not in dropped]


def _by_words(cases: list[Case]) -> dict[str, Case]:
    by_words: dict[str, Case] = {}
    for case in {case.signature.signature_id: case for case in reversed(cases) if case.has_stack}.values():
        for link in (case.trace, *case.trace.chain):
            if len(words := _letters(link.message)[:_LONGEST_QUOTE]) >= _SHORTEST_QUOTE:
                by_words[words] = case
    return dict(list(by_words.items())[-_MOST_COMPARED:])


def _quoted_by(case: Case, by_words: dict[str, Case]) -> Case | None:
    words = _letters(case.trace.message)
    if len(words) < _SHORTEST_QUOTE:
        return None
    return next((full for said, full in by_words.items() if said in words or words in said), None)


def _letters(message: str) -> str:
    return _NOT_LETTERS.sub("", message.partition("\n")[0][:1000].lower())
