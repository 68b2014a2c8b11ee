"""Reads how many failures a summary counts."""

import re

_WORD = r"(?:errors?|fail(?:ed|ures?|ing)|unexpected successes)"
# Of these, the first that a summary has is its count.
_COUNTS = (
    re.compile(rf"(?i)(?<![\w.#/-])(?<!expected ){_WORD}(?: found)? ?[:=] *\"?(\d{{1,9}})(?![\w.]\w)"),
    re.compile(rf"(?i)(?<![\w.#/=-])(\d{{1,9}})(?: ?(?:/|of|out of) ?\d+)? (?:[a-z]{{3,}}(?<!ed) )?{_WORD}\b"),
    re.compile(
        r"(?i)(?<![\w.#/=-])(\d{1,9}) (?:\w{3,} )?(?:problems?|offenses?|violations?|issues?|files? would be ref)"
    ),
)
_NO_COUNT = re.compile(
    r"(?i)\b(?:code|status|signal|line|step|stage|attempt|rank|process|job|task|worker|shard|port) \d+"
    # "request 4711 failed" says which one did. What stands before a count is a plural, a verb or a small word.
    r"|\b(?!and|but|with|have|had|total|summary|result|overall|only|found)[a-z]{3,}(?<!s)(?<!ed) \d+"
    r"(?= failed(?!,? (?:[a-z]+s\b|\d)))"
)
_PASSED_OF = re.compile(r"\b(\d{1,9})/(\d{1,9}) (?:tests|checks|cases) passed")
# clang-tidy's "2 warnings treated as errors" were printed as errors.
_COUNTS_WARNINGS = re.compile(r"\b([1-9]\d{0,8}) warnings?\b(?! treated)")
_IS_STRICT = re.compile(r"(?i)(?:treated|warnings).as.errors|with problems|strict mode")
_READ_CHARS = 300


def count_in(summary: str) -> int:
    """How many failures a line such as "2 failed, 9 passed, 1 error" counts; else 0."""
    summary = _NO_COUNT.sub("", summary[:_READ_CHARS])
    counts = (sum(map(int, pattern.findall(summary))) for pattern in _COUNTS)
    return next(filter(None, counts), not_passed(summary) or strict_count(summary))


def not_passed(text: str) -> int:
    """What a line such as "7/9 tests passed" leaves over."""
    found = _PASSED_OF.search(text)
    return max(int(found[2]) - int(found[1]), 0) if found else 0


def strict_count(summary: str) -> int:
    """How many a line such as "2 warnings (with warnings treated as errors)" fails for; else 0."""
    found = _COUNTS_WARNINGS.search(summary, 0, _READ_CHARS)
    return int(found[1]) if found and _IS_STRICT.search(summary, 0, _READ_CHARS) else 0
