"""Turns a pasted log into a red job with its causes."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from mining.analytics.connection import Database
from mining.analytics.lessons import lessons_for, lessons_in_force
from mining.config import Config
from mining.diagnosis.diagnose import diagnose
from mining.lake.rows import failure_rows
from mining.matching.families import families_in
from mining.records import Document, Failure, Row
from mining.verdicts.errors import causes_in
from mining.verdicts.history import hardware_of
from mining.verdicts.records import Attempt, Log, Passage, RedJob
from mining.verdicts.red_jobs import gap_in, stopped_early


def pasted_job(config: Config, database: Database, document: Document, attempts: Sequence[Attempt]) -> RedJob | None:
    """None if the log says that its job passed. `attempts` are the change's own of this job."""
    document = dataclasses.replace(document, kind="ci_job")
    taught = lessons_in_force(database).get(document.project) if document.project else lessons_for(database, None)
    diagnosed = partial(diagnose, rules=config.rules, limits=config.limits, lessons=taught or ())
    diagnosis = diagnosed(document)
    if diagnosis.conclusion == "success":
        return None
    # Such as green tests after an error that nothing handled: read as a failure, it would be blamed for that error.
    is_in_doubt = diagnosis.conclusion is None and not diagnosis.is_accounted_for
    if diagnosis.conclusion != "failure" and not is_in_doubt:
        # Whoever asks has seen it fail, though an excerpt may not show that.
        diagnosis = diagnosed(dataclasses.replace(document, conclusion="failure"))
    fields: Row = defaultdict(lambda: None, document_id="", job_name=document.job_name, created_at=document.created_at)
    judged = [
        (failure.signature, row)
        for failure, row in zip(diagnosis.failures, failure_rows(fields, diagnosis, ""), strict=True)
        if failure.role in ("cause", "victim") or failure.may_have_failed
    ]
    judged.sort(key=lambda pair: not pair[1]["is_primary"])
    rows = [
        row | {"family_id": family_id, "template": signature.template, "has_call_site": bool(signature.frames)}
        for (signature, row), family_id in zip(judged, families_in(database, judged, document.text), strict=True)
    ]
    platform = diagnosis.platform
    gap = gap_in(document.log_status, diagnosis.failures_left_out, rows, is_accounted_for=diagnosis.is_accounted_for)
    return RedJob(
        name=document.job_name,
        workflow=document.workflow,
        hardware=hardware_of(platform.backend, platform.is_weak, platform.gpu_arch, platform.gpu_model, platform.os),
        causes=causes_in(rows, diagnosis.stage_reached),
        gap="unaccounted" if is_in_doubt else gap,
        unaccounted=diagnosis.unaccounted,
        stopped_early=stopped_early(diagnosis.stage_reached, diagnosis.tests_finished),
        attempts=attempts,
        pasted=Log(document.text or "", list(_passages(diagnosis.failures))),
    )


def _passages(failures: Sequence[Failure]) -> Iterator[Passage]:
    """As verdicts/logs.sql has them."""
    for each in failures:
        if each.role != "wrapper" or each.may_have_failed:
            trace = each.trace
            span = trace.line_start, trace.line_end, trace.error_line
            yield Passage(*span, trace.test_id, trace.format, each.role)
