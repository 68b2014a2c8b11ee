"""Chooses the one failure that best explains a document. Of equals, the first wins."""

import re
from collections.abc import Sequence

from mining.diagnosis.cases import Case
from mining.diagnosis.wording import headline, reason_to_be
from mining.traces.python.pytest_outcomes import OUTCOME
from mining.traces.python.pytest_runs import STOPPED

_WORD = re.compile(r"[a-z][a-z0-9_]{2,}")
_COMPARED_CHARS = 300
_QUIET_LINES = 200
# These say how a run ended, and any error before them says why.
_ENDINGS = (STOPPED, "timeout", "lost-runner", "shell", "ci")


def primary_of_report(cases: Sequence[Case], title: str | None) -> Case:
    """People paste noise around their error, and name the error in the title."""
    words = set(_WORD.findall((title or "").lower()))

    def score(case: Case) -> float:
        said = set(_WORD.findall(headline(case.trace)[:_COMPARED_CHARS].lower()))
        is_exact = bool(case.identity.error_code)
        points = 1.5 * (case.has_stack or case.standing == "fatal") + 0.5 * bool(case.trace.error_type)
        points += 1.0 * case.identity.is_gpu + 0.75 * is_exact + 3.0 * len(words & said) / (len(words) + 2)
        # Only where the report has no clear cause do other roles compete.
        return points - 3.0 * (case.standing == "wrapper") - 1.0 * (case.standing == "guessed") - _vagueness(case)

    best = max(map(score, cases))
    # A later error must be clearly better: the first is more often the reason for the rest.
    return next(case for case in cases if score(case) >= best - 0.5)


def primary_of_job(cases: Sequence[Case]) -> Case:
    """What failed for good beats what was only printed, unless it is known to follow from it."""
    explaining = {case.cause for case in cases if case.role == "victim" or case.trace.test_id}
    causes = [case for case in cases if case.is_cause]
    last_burst = _start_of_last_burst(causes)

    def score(case: Case) -> float:
        is_decisive = case.standing == "fatal" or case.identity.is_sticky or case in explaining
        is_fault = bool(case.identity.error_code) and (is_decisive or case.has_stack)
        if is_decisive:
            points = 3.0
        else:
            points = 1.0 * case.has_stack + 0.5 * case.identity.is_gpu + 0.75 * (case.last_line >= last_burst)
        return points + 2.5 * is_fault - _vagueness(case)

    return max(causes, key=score)


def _start_of_last_burst(causes: list[Case]) -> int:
    """Errors after which a job went on quietly for long were handled. Those that ended it come close together."""
    start = max(case.last_line for case in causes)
    for case in sorted(causes, key=lambda case: -case.last_line):
        if start - case.last_line > _QUIET_LINES:
            break
        start = min(start, case.trace.line_start)
    return start


def _vagueness(case: Case) -> float:
    if case.trace.format in _ENDINGS:
        return 2.25
    if not case.trace.message:
        return 1.0
    return 2.5 * bool(reason_to_be("wrapper", case.trace)) + 0.25 * (case.trace.format == OUTCOME)
