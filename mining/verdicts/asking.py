"""Gives the verdict on a pasted log, or on the lake's jobs of a pull request, run or commit."""

import dataclasses
import difflib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import get_args

from mining import dates
from mining.analytics.connection import Database, Row, reading_views
from mining.config import Config
from mining.errors import SourceError, UsageError
from mining.lake.lake import Lake
from mining.matching.pasted import pasted_document
from mining.progress import Progress
from mining.records import FAILED_CONCLUSIONS, Document
from mining.verdicts.evidence import judge
from mining.verdicts.history import History, attempt_from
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
from mining.verdicts.red_jobs import pasted_job, stored_jobs

_FINISHED = ("success", *FAILED_CONCLUSIONS)
_END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)


def ask(config: Config, question: Question, log: str | os.PathLike[str] | None, progress: Progress) -> Verdict:
    """Open the lake, and judge the log if there is one. A string is the log's text itself."""
    with reading_views(Lake.open(config.location), config.trunk_branches) as database:
        if log is None:
            return verdict_on_jobs(database, question)
        return verdict_on_log(config, database, pasted_document(log, config.limits, progress), question)


def fetch(config: Config, question: Question, progress: Progress) -> None:
    """Pull and mine the jobs that the question names. Half a run could pass for excused, so any error is raised."""
    # Imported here because a verdict alone needs no connector, and they are slow to load.
    from mining.pipeline.mine.steps import mine
    from mining.pipeline.pull.runs import pull_runs

    if not _names_a_change(question):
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
    rows = _jobs_of(database, question) if _names_a_change(question) else []
    names = _job_names(database, question, rows[0]["project"] if rows else question.project)
    history = [attempt_from(row) for row in _with_earlier_pushes(database, question, rows)]
    own = [one for one in history if one.job_name == question.job and one.conclusion in _FINISHED]
    change = _change(database, question, _on_last_commit(rows), names, is_pasted=True)
    placed = dataclasses.replace(document, job_name=question.job, created_at=change.started_at)
    return _judged(database, question, change, [pasted_job(config, database, placed, own)], names)


def verdict_on_jobs(database: Database, question: Question) -> Verdict:
    """Each job is judged by its last finished attempt, and a pull request by its last commit."""
    if not _names_a_change(question):
        raise UsageError("say which jobs are meant: give a log, or one of --pr, --run and --commit")
    rows = _jobs_of(database, question)
    latest = [row for row in _on_last_commit(rows) if question.job in (None, row["job_name"])]
    if not latest:
        return Verdict(answer="unknown", change=None)
    finished = {row["job"]: row for row in latest if row["conclusion"] in _FINISHED}
    red = [row for row in finished.values() if row["conclusion"] != "success"]
    once_red = {row["job"] for row in latest if row["conclusion"] in FAILED_CONCLUSIONS}
    unfinished = {row["job"] for row in latest if row["conclusion"] != "skipped"} - finished.keys()
    names = _job_names(database, dataclasses.replace(question, job=None), latest[0]["project"])
    change = _change(database, question, latest, names, is_pasted=False)
    if red:
        every_push = _with_earlier_pushes(database, question, rows)
        attempts = [attempt_from(row) for row in every_push if row["conclusion"] in _FINISHED]
        verdict = _judged(database, question, change, stored_jobs(database, red, attempts), names)
    else:
        verdict = Verdict(answer="passed" if finished else "unknown", change=change)
    return dataclasses.replace(
        verdict,
        passed_jobs=len(finished) - len(red),
        passed_on_retry=len(once_red) - len(red),
        unfinished_jobs=len(unfinished),
    )


def _names_a_change(question: Question) -> bool:
    return question.pull_request is not None or bool(question.run or question.commit)


def _jobs_of(database: Database, question: Question) -> list[Row]:
    rows = database.rows(
        "verdicts/change_jobs",
        project=question.project,
        pull_request=question.pull_request,
        run=question.run,
        commit=question.commit,
        at=question.at or _END_OF_TIME,
    )
    _refuse_several({row["project"] for row in rows}, "projects have such jobs; choose one with --project")
    if question.commit:
        _refuse_several({row["commit"] for row in rows}, f"commits start with {question.commit}")
    return rows


def _with_earlier_pushes(database: Database, question: Question, rows: list[Row]) -> list[Row]:
    if not rows or not (question.run or question.commit) or rows[-1]["pull_request"] is None:
        return rows
    whole = Question(project=rows[-1]["project"], pull_request=rows[-1]["pull_request"], at=question.at)
    return _jobs_of(database, whole)


def _on_last_commit(rows: list[Row]) -> list[Row]:
    """The commit of the run that began last: an older run may be retried later."""
    runs = {row["run_id"] or row["commit"]: row for row in reversed(rows)}
    last = max(runs.values(), key=lambda first: first["created_at"], default=None)
    return [row for row in rows if last and row["commit"] == last["commit"]]


def _job_names(database: Database, question: Question, project: str | None) -> list[Row]:
    """Those of the one project that is meant."""
    names = database.rows("verdicts/job_names", project=project)
    projects = {row["project"] for row in names if row["job_name"] == question.job} or {row["project"] for row in names}
    _refuse_several(projects, "projects could be meant; choose one with --project")
    return [row for row in names if row["project"] in projects]


def _change(
    database: Database, question: Question, rows: Sequence[Row], names: Sequence[Row], *, is_pasted: bool
) -> Change:
    def stated(column: str) -> str | None:
        return next((row[column] for row in reversed(rows) if row[column] is not None), None)

    project = names[0]["project"] if names else question.project or ""
    is_trunk = any(row["is_trunk"] for row in rows)
    base, at = question.base or (None if is_trunk else stated("base_commit")), question.at or _END_OF_TIME
    bases = database.rows("verdicts/base", project=project, base=base, at=at) if base else []
    _refuse_several({row["commit"] for row in bases}, f"commits start with {base}")
    # A pasted log of a pull request may be of a later push than the lake has.
    is_stored = bool(rows) and (not is_pasted or bool(question.run or question.commit))
    pull_request = question.pull_request or stated("pull_request")
    return Change(
        project=project,
        pull_request=int(pull_request) if pull_request else None,
        commit=stated("commit") if is_stored else question.commit,
        branch=stated("branch"),
        author=stated("author"),
        is_trunk=is_trunk,
        started_at=rows[0]["created_at"] if is_stored else question.at or dates.now(),
        base_commit=bases[0]["commit"] if bases else base,
        base_at=bases[0]["base_at"] if bases else None,
        known_through=names[0]["known_through"] if names else None,
    )


def _judged(
    database: Database, question: Question, change: Change, jobs: Sequence[RedJob], names: Sequence[Row]
) -> Verdict:
    history = History(database, change, jobs, names, question.at or _END_OF_TIME)
    by_job = [judge(job, change, history) for job in jobs]
    judged = [JudgedJob(job, _answer(one.label for one in own)) for job, own in zip(jobs, by_job, strict=True)]
    known = sorted({row["job_name"] for row in names if row["job_name"]})
    return Verdict(
        answer=_answer(job.answer for job in judged),
        change=change,
        jobs=sorted(judged, key=lambda one: get_args(Answer).index(one.answer)),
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
        family_id = one.cause.family_id if one.cause else None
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


def _refuse_several(found: set[str], problem: str) -> None:
    if len(found) > 1:
        raise UsageError(f"{len(found)} {problem}: {', '.join(sorted(found)[:5])}")
