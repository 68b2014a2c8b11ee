"""Holds the steps that a service or import states against those that the log marks. The service knows better."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from math import inf

from mining.outline.steps import FailedStep
from mining.records import FAILED_CONCLUSIONS, Step
from mining.text.line_starts import line_starts
from mining.text.lines import Lines

_STAMP = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z")
_STAMP_BYTES = 300
# Services give a step's start in whole seconds.
_SLACK_S = 1


class _Clock:
    """The times with which a service has stamped a log's lines."""

    def __init__(self, text: bytes, lines: Lines) -> None:
        self._text, self._lines, self._starts = text, lines, line_starts(text)

    def at(self, number: int) -> float:
        """The line's time, else that of the nearest stamped line just above it, else 0."""
        end = min(self._lines.source_number(number), len(self._starts) - 1)
        for start in self._starts[max(end - 50, 0) : end].tolist()[::-1]:
            if stamp := _STAMP.search(self._text[start : start + _STAMP_BYTES].partition(b"\n")[0]):
                try:
                    return datetime.fromisoformat(stamp[0].decode()).timestamp()
                except ValueError:
                    continue
        return 0

    def first_line_from(self, time: float) -> int:
        return bisect_left(range(1, len(self._lines) + 1), time, key=self.at) + 1


def as_stated(marked: list[FailedStep], stated: Sequence[Step], text: bytes, lines: Lines) -> list[FailedStep]:
    """The failed steps under their given names, without those that were allowed to fail."""
    failed = [step for step in stated if step.conclusion in FAILED_CONCLUSIONS]
    if not failed:
        return marked
    if timed := _by_time(marked, stated, _Clock(text, lines)):
        return timed
    if not marked and len(failed) == 1:
        return [FailedStep(1, len(lines), failed[0].name)]
    if len(marked) != len(failed):
        passed = {step.name.removeprefix("Run ") for step in stated if step.conclusion == "success"}
        marked = [step for step in marked if step.name not in passed] or marked
    if len(marked) != len(failed):
        return marked
    return [step._replace(name=given.name) for step, given in zip(marked, failed, strict=True)]


def _by_time(marked: list[FailedStep], stated: Sequence[Step], clock: _Clock) -> list[FailedStep]:
    """Empty unless each failed step's time is given, and has lines in the log."""
    ran = [step for step in stated if step.conclusion != "skipped"]
    waiting, found = list(marked), list[FailedStep]()
    for step, following in pairwise([*ran, Step("", None, inf)]):
        if step.conclusion not in (*FAILED_CONCLUSIONS, "cancelled"):
            continue
        if step.started_s is None or following.started_s is None:
            return []
        start, end = step.started_s, following.started_s
        own = [each for each in waiting if start <= clock.at(each.last) < end + _SLACK_S]
        # In the second that two steps share, a verdict is the later step's, unless this one has no other.
        own = [each for each in own if clock.at(each.last) < end or following.conclusion == "success"] or own[:1]
        waiting = [each for each in waiting if each not in own]
        if not own:
            first = max(clock.first_line_from(start), found[-1].last + 1 if found else 1)
            last = min([clock.first_line_from(end + _SLACK_S), *(e.first for e in waiting if e.first > first)]) - 1
            if first > last:
                return []
            own = [FailedStep(first, last, "")]
        found += (each._replace(name=step.name) for each in own)
    return sorted(found)
