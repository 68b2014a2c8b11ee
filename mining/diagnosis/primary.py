"""Chooses the one failure that best explains a document."""

import re
from collections.abc import Sequence

from mining.diagnosis.cases import Case
from mining.diagnosis.wording import headline

_WORD = re.compile(r"[a-z][a-z0-9_]{2,}")
_BY_STANDING = {"fatal": 5.0, "stated": 4.0, "wrapper": 1.0, "survived": 1.0, "guessed": 0.0}


def primary_of_report(causes: Sequence[Case], title: str | None) -> Case:
    words = set(_WORD.findall((title or "").lower()))

    def score(case: Case) -> float:
        said = set(_WORD.findall(headline(case.trace)[:300].lower()))
        points = (
            min(_BY_STANDING[case.standing], 4.0)
            + 1.5 * case.has_stack
            + 1.0 * case.identity.is_gpu
            + 1.0 * bool(case.identity.error_code)
        )
        points -= 3.0 * (not case.trace.error_type and case.trace.format == "python")
        return points + 3.0 * len(words & said) / (len(words) + 2)

    return max(causes, key=score)


def primary_of_job(causes: Sequence[Case], last_line: int) -> Case:
    def score(case: Case) -> float:
        points = _BY_STANDING[case.standing] + 1.0 * case.has_stack + 2.0 * bool(case.identity.error_code)
        points -= 3.0 * (not case.trace.error_type and case.trace.format == "python") + 3.0 * (
            case.trace.format == "stopped"
        )
        return points

    return max(causes, key=score)
