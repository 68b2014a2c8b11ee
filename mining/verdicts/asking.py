"""Gives the verdict on a pasted log, or on the lake's jobs of a pull request, run or commit."""

import dataclasses
import difflib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import get_args

from mining.analytics.connection import Database, reading_views
from mining.config import Config
from mining.errors import SourceError, UsageError
from mining.lake.lake import Lake
from mining.progress import Progress
from mining.records import Document, Row
from mining.verdicts.changes import END_OF_TIME, change_of, job_names, jobs_of, names_a_change, on_last_commit
from mining.verdicts.coincidences import without_coincidences
from mining.verdicts.history import attempt_from, read_history
from mining.verdicts.judging import judge
from mining.verdicts.records import (
    Answer,
    Change,
    Finding,
    JudgedJob,
    Judgement,
    Label,
    Question,
    RedJob,
    Verdict,
)
from mining.verdicts.red_jobs import FINISHED, results_of
from mining.verdicts.witness_logs import held_against_witnesses


def ask(config: Config, question: Question, log: str | os.PathLike[str] | None, progress: Progress) -> Verdict:
    """Open the lake, and judge the log if there is one. A string is the log's text itself."""
    with reading_views(Lake.open(config.location), config.views) as database:
        if log is None:
            return verdict_on_jobs(database, question)
        # Imported here because a verdict on stored jobs needs no redaction, which is slow to load.
        from mining.matching.pasted import pasted_document

        return verdict_on_log(config, database, pasted_document(log, config.limits, progress), question)


def fetch(config: Config, question: Question, progress: Progress) -> None:
    """Pull and mine the jobs that the question names. Half a run could pass for excused, so any error is raised."""
    # Imported here because a verdict alone needs no connector, and they are slow to load.
    from mining.pipeline.mine.steps import mine
    from mining.pipeline.pull.runs import pull_runs

    if not names_a_change(question):
        raise UsageError("--pull needs --pr, --run or --commit")
    run, commit = question.run, None if question.run else question.commit
    pull_request = None if run or commit else question.pull_request
    pulled = pull_runs(
        config, run=run, commit=commit, pull_request=pull_request, project=question.project, progress=progress
    )
    if not pulled.sources:
        raise UsageError("--pull needs a CI service of that project among the configuration's [[sources]]")
    for source in pulled.sources:
        if source.outcome != "done":
            raise SourceError(f"{source.source} {source.outcome}: {source.error}")
    for problem in mine(config, builds=False, progress=progress).problems:
        progress.notice(problem)


def verdict_on_log(config: Config, database: Database, document: Document, question: Question) -> Verdict:
    """The question may name the log's change, so that the change's own jobs are no witnesses."""
    # Imported here because a verdict on stored jobs needs no parser, and they are slow to load.
    from mining.verdicts.pasted import pasted_job

    rows = jobs_of(database, question)
    names = job_names(database, rows[0]["project"] if rows else question.project, question.job)
    change = change_of(database, question, rows, names, is_pasted=True)
    own = [attempt_from(row) for row in rows if question.job and _is_meant(row, question)]
    workflows = {one.workflow for one in own}
    workflow = workflows.pop() if len(workflows) == 1 else question.workflow
    placed = dataclasses.replace(
        document, project=change.project, job_name=question.job, workflow=workflow, created_at=change.started_at
    )
    job = pasted_job(config, database, placed, [one for one in own if one.conclusion in FINISHED])
    if job is None:
        return Verdict(answer="passed", change=None, passed_jobs=1)
    return _judged(database, question, change, [job], names)


def verdict_on_jobs(database: Database, question: Question) -> Verdict:
    """A pull request is judged by its last commit. It is not cleared while one of its jobs has not finished."""
    if not names_a_change(question):
        raise UsageError("say which jobs are meant: give a log, or one of --pr, --run and --commit")
    rows = jobs_of(database, question)
    latest = [row for row in on_last_commit(rows) if _is_meant(row, question)]
    if not latest:
        return Verdict(answer="unknown", change=None)
    names = job_names(database, latest[0]["project"])
    change = change_of(database, question, rows, names, is_pasted=False)
    results = results_of(database, latest, rows)
    verdict = _judged(database, question, change, results.red, names) if results.red else None
    verdict = verdict or Verdict(answer="passed", change=change)
    return dataclasses.replace(
        verdict,
        answer="unknown" if results.unfinished and verdict.answer != "new" else verdict.answer,
        passed_jobs=results.passed,
        passed_on_retry=results.passed_on_retry,
        unfinished_jobs=results.unfinished,
    )


def _is_meant(row: Row, question: Question) -> bool:
    return question.job in (None, row["job_name"]) and question.workflow in (None, row["workflow"])


def _judged(
    database: Database, question: Question, change: Change, jobs: Sequence[RedJob], names: Sequence[Row]
) -> Verdict:
    by_job = judge(jobs, change, read_history(database, change, jobs, names, question.at or END_OF_TIME))
    by_job = held_against_witnesses(database, without_coincidences(database, change, by_job))
    judged = [
        JudgedJob(job, "allowed" if job.is_allowed_to_fail else _answer(one.label for one in own))
        for job, own in zip(jobs, by_job, strict=True)
    ]
    required = [job.answer for job in judged if job.answer != "allowed"]
    known = sorted({row["job_name"] for row in names if row["job_name"]})
    return Verdict(
        answer=_answer(required) if required else "passed",
        change=change,
        jobs=sorted(judged, key=lambda one: (*get_args(Answer), "allowed").index(one.answer)),
        findings=_findings(database, [one for own in by_job for one in own]),
        nearest_job_names=difflib.get_close_matches(question.job, known, cutoff=0.3)
        if question.job and question.job not in known
        else (),
    )


def _answer(labels: Iterable[str]) -> Answer:
    """A job is excused only if every cause is, and a change only if every job is."""
    found = set(labels)
    return "new" if "new" in found else "unknown" if "unknown" in found else "excused"


def _findings(database: Database, judgements: Sequence[Judgement]) -> list[Finding]:
    groups: dict[tuple[Label, str, str | None, str | None], list[Judgement]] = defaultdict(list)
    for one in judgements:
        family_id = one.cause.error.family_id if one.cause else None
        title = one.cause.title if one.cause and not family_id else None
        groups[one.label, one.reason, family_id, title].append(one)
    families = {row["family_id"]: row for row in database.rows("verdicts/families", ids=[key[2] for key in groups])}
    findings = [
        Finding(
            label=label,
            family_id=family_id,
            title=family.get("title") or title,
            owner=family.get("owner"),
            tickets=family.get("tickets") or (),
            judgements=members,
        )
        for (label, _, family_id, title), members in groups.items()
        for family in [families.get(family_id, {})]
    ]
    return sorted(findings, key=lambda finding: (get_args(Label).index(finding.label), -len(finding.judgements)))
