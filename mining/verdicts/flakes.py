"""Tells a break from a flake where it, too, came and went or passed a retry, as `family_flakiness` does."""

from collections.abc import Sequence
from itertools import groupby

from mining.verdicts.records import Attempt

_STREAK, _LONG_STREAK, _IN_STREAKS = 3, 5, 0.8
_ENOUGH_RETRIES, _RETRIES_THAT_PASS = 3, 0.25


def looks_broken(commits_failed: Sequence[bool], seen: Sequence[Attempt], passed_on_retry: Sequence[Attempt]) -> bool:
    """`seen` are the attempts that had the error, oldest first."""
    passed = {(one.job, one.code) for one in passed_on_retry}
    first = {(one.job, one.code): one for one in reversed(seen)}
    # Another change may fail its retries by a fault of its own.
    failed_again = {(one.job, one.code) for one in seen if one.is_trunk and one.follows(first[one.job, one.code])}
    retried = len(passed | failed_again)
    if retried >= _ENOUGH_RETRIES and len(passed) < _RETRIES_THAT_PASS * retried:
        return True
    spells = [len(list(spell)) for has_failed, spell in groupby(commits_failed) if has_failed]
    is_in_streaks = sum(spell for spell in spells if spell >= _STREAK) >= _IN_STREAKS * sum(spells)
    is_long = max(spells, default=0) >= _LONG_STREAK
    return is_in_streaks and len(passed) < (_ENOUGH_RETRIES if is_long else 1)
