"""Turns a pasted log, or a change's jobs in the lake, into red jobs with their causes."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence

from mining.analytics.connection import Database, Row
from mining.config import Config
from mining.diagnosis.diagnose import diagnose
from mining.lake.lake import Lake
from mining.lake.rows import failure_rows
from mining.matching.match import known_families
from mining.pipeline.curate.splits import families_of
from mining.records import UNEXPLAINED, Diagnosis, Document, Failure
from mining.verdicts.history import attempt_from, hardware_of
from mining.verdicts.records import Attempt, Cause, RedJob

_CAUSE_FIELDS = tuple(field.name for field in dataclasses.fields(Cause))
_LOG_GAPS = {
    "cut": "log_cut",
    "undecoded": "undecoded",
    "expired": "no_log",
    "missing": "no_log",
    "not_wanted": "no_log",
}


def pasted_job(config: Config, database: Database, document: Document, attempts: Sequence[Attempt]) -> RedJob:
    """Whoever asks has seen it fail, though an excerpt may not show that."""
    failed = dataclasses.replace(document, kind="ci_job", conclusion="failure")
    diagnosis = diagnose(failed, config.rules, config.limits)
    placed = zip(diagnosis.failures, _families(database.lake, failed, diagnosis), strict=True)
    causes = [(one, family) for one, family in placed if one.role == "cause" and one.identity.category != UNEXPLAINED]
    causes.sort(key=lambda cause: not cause[0].is_primary)
    platform = diagnosis.platform
    is_unexplained = any(one.identity.category == UNEXPLAINED for one in diagnosis.failures if one.role == "cause")
    return RedJob(
        name=document.job_name,
        hardware=hardware_of(platform.backend, platform.is_weak, platform.gpu_arch, platform.gpu_model, platform.os),
        causes=[_cause(failure, family_id) for failure, family_id in causes],
        gap=_gap(document.log_status, diagnosis.failures_left_out, is_unexplained),
        stopped_early=_stopped_early(diagnosis.stage_reached, diagnosis.tests_finished),
        attempts=attempts,
    )


def _families(lake: Lake, document: Document, diagnosis: Diagnosis) -> list[str | None]:
    """Where mining would put each failure, people's splits included."""
    known = known_families(lake, {failure.signature for failure in diagnosis.failures if failure.role == "cause"})
    fields: Row = defaultdict(lambda: None, document_id="", job_name=document.job_name, created_at=document.created_at)
    rows = failure_rows(fields, diagnosis, "")
    joining = [row | {"signature_id": (one := known.get(row["signature_id"])) and one.signature_id} for row in rows]
    return families_of(lake, joining, document.text)


def stored_jobs(database: Database, rows: Sequence[Row], attempts: Sequence[Attempt]) -> list[RedJob]:
    """`rows` are of the view `jobs`, and `attempts` are all the finished ones of their change."""
    times = [row["created_at"] for row in rows]
    found: dict[str, list[Row]] = defaultdict(list)
    ids = [row["document_id"] for row in rows]
    for cause in database.rows("verdicts/causes", document_ids=ids, first=min(times), last=max(times)):
        found[cause["document_id"]].append(cause)
    return [_stored_job(row, found[row["document_id"]], attempts) for row in rows]


def _stored_job(row: Row, found: Sequence[Row], attempts: Sequence[Attempt]) -> RedJob:
    stored = attempt_from(row)
    explained = [cause for cause in found if cause["family_id"] and cause["category"] != UNEXPLAINED]
    causes = [Cause(**{name: cause[name] for name in _CAUSE_FIELDS}) for cause in explained]
    gap = _gap(row["log_status"], any(cause["failures_left_out"] for cause in found), len(explained) < len(found))
    if gap != "no_log" and not (found and all(cause["is_mined"] for cause in found)):
        gap = "not_mined"
    if not gap and row["conclusion"] == "timed_out" and not any(one.category in ("timeout", "hang") for one in causes):
        gap = "timed_out"
    return RedJob(
        name=stored.job_name,
        hardware=stored.hardware,
        causes=causes,
        gap=gap,
        stopped_early=_stopped_early(row["stage_reached"], row["tests_finished"]),
        stored=stored,
        attempts=[one for one in attempts if one.job == stored.job and one.order <= stored.order],
    )


def _gap(log_status: str | None, left_out: int, is_unexplained: bool) -> str | None:
    if log_status in _LOG_GAPS:
        return _LOG_GAPS[log_status]
    return "too_many_failures" if left_out else "unexplained" if is_unexplained else None


def _stopped_early(stage_reached: str | None, tests_finished: bool | None) -> bool:
    return tests_finished is False or stage_reached in ("setup", "build", "collection")


def _cause(failure: Failure, family_id: str | None) -> Cause:
    return Cause(
        family_id=family_id,
        title=failure.signature.title,
        category=failure.identity.category,
        error_type=failure.trace.error_type,
        message=failure.trace.message,
        error_line=failure.trace.error_line,
        test_id=failure.trace.test_id,
        step=failure.step,
        stage=failure.stage,
        suite=failure.suite,
        has_call_site=bool(failure.signature.frames),
        confidence=failure.confidence,
    )
