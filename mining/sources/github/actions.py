"""GitHub Actions: every job attempt, with the logs and test reports of those that failed."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from mining import dates
from mining.records import FAILED_CONCLUSIONS, Conclusion, Document, Row, Step
from mining.sources.base import Context, Gap, Window
from mining.sources.ci import junit
from mining.sources.ci.builds import Build, Job, Listed, Remember, Selection, Unread, once, seconds_between
from mining.sources.ci.changes import Change
from mining.sources.ci.filters import admits, only_choice
from mining.sources.ci.source import CiSource
from mining.sources.ci.unended import unexplained
from mining.sources.github.api import PAGE_SIZE, GitHubSource
from mining.sources.github.changes import Changes, Pull, own_branch
from mining.sources.github.late import LateRuns, sweep_state, was_rerun
from mining.sources.github.runs import RunList, slim
from mining.sources.github.timeouts import NEEDS_CHECKS, Timeouts
from mining.sources.probes import Doubt, Probe
from mining.sources.settings import SourceSettings
from mining.text.job_names import shard_in

_SECOND = timedelta(seconds=1)
_USUAL_RETENTION = timedelta(days=90)
_GONE = (404, 410)
# Such a run may have no log to try.
_UNRUN = (None, "cancelled", "action_required")
_CONCLUSIONS: dict[str, Conclusion] = {
    "success": "success",
    "failure": "failure",
    "startup_failure": "failure",
    "timed_out": "timed_out",
    "cancelled": "cancelled",
}


class GitHubActionsSource(GitHubSource, CiSource):
    def __init__(self, settings: SourceSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._changes = Changes(self.client, self.repository_path, self.is_trunk)
        self._timeouts = Timeouts(self.client, self.repository_path)
        self._workflow_names = once(self._fetch_workflow_names)
        self._runs_path = f"{self.repository_path}/actions/runs"
        self._run_list = partial(RunList, self.client, self._runs_path, only_choice(settings.branches))

    def builds(self, start: datetime, end: datetime) -> Iterator[Listed | Gap]:
        oldest = end
        for run in self._run_list().between(start, end, newest_first=True):
            if isinstance(run, Gap):
                yield run
                continue
            oldest = dates.parse_time(run["created_at"])
            if self._admits(run):
                yield self._listed(run)
        kept_from = self.client.started_at - _USUAL_RETENTION
        if start < kept_from - timedelta(days=1) and oldest >= min(kept_from, end):
            span = f"from {start:%Y-%m-%d} to {min(oldest, end, self.client.started_at):%Y-%m-%d}"
            yield Gap("runs_expired", f"GitHub lists no run {span}; it deletes them after 90 days by default")

    def late_changes(self, window: Window) -> Iterator[Unread | Remember | Gap]:
        if history_start := window.catch_up_from:
            late = LateRuns(window, self._run_list, self._admits, partial(self.context.stored_runs, self.origin))
            yield from map(self._unread_if_run, late.recent(history_start))
            yield from map(self._unread_if_run, late.swept(history_start, self.end_of(window)))
        elif window.until is None:
            # After a first request the service's time is known. What was re-run before it is in this pull's list.
            self._workflow_names()
            yield sweep_state(self.client.started_at)

    def revisit(self, key: str) -> Build | None:
        run = self.client.json(f"{self._runs_path}/{key}", shape="id", allow=_GONE)
        return self._build(slim(run)) if run else None

    def selected(self, selection: Selection) -> Iterator[Unread]:
        if selection.run:
            yield from [self.again(selection.run)] if selection.run.isdecimal() else ()
            return
        commit, pull = selection.commit, None
        if selection.pull_request:
            row = self.client.json(f"{self.repository_path}/pulls/{selection.pull_request}", shape="head", allow=_GONE)
            pull = Pull.of(row) if row else None
            commit = pull.head if pull else None
        elif commit and len(commit) < 40:
            found = self.client.json(f"{self.repository_path}/commits/{commit}", shape="sha", allow=(*_GONE, 422))
            commit = found and found["sha"]
        params = {"head_sha": commit, "per_page": PAGE_SIZE}
        rows = self.client.rows(self._runs_path, params, key="workflow_runs") if commit else []
        runs = sorted(self.odd_rows.each(slim, rows), key=lambda run: run["id"])
        latest = {(run["workflow_id"], run["event"]): run for run in runs}
        for run in runs:
            if run["conclusion"] != "skipped" and self._admits_workflow(run):
                is_superseded = latest[run["workflow_id"], run["event"]] is not run
                yield Unread(str(run["id"]), partial(self._build, run, pull, is_superseded=is_superseded))

    def linked(self, address: str) -> Unread | None:
        hosts = "|".join(map(re.escape, ["github.com", self.settings.host.removeprefix("api.")]))
        found = re.fullmatch(rf"(?:{hosts})/{re.escape(self.project.lower())}/(actions/)?runs/(\d+)", address)
        if not found:
            return None
        return self.again(found[2]) if found[1] else Unread(address, partial(self._run_of_job, found[2]))

    def _run_of_job(self, job_id: str) -> Build | None:
        job = self.client.json(f"{self.repository_path}/actions/jobs/{job_id}", shape="run_id", allow=_GONE)
        return self.revisit(str(job["run_id"])) if job else None

    def latest(self) -> Iterator[Listed]:
        params = {"branch": only_choice(self.settings.branches), "per_page": PAGE_SIZE}
        rows = self.client.json(self._runs_path, params, shape="workflow_runs")["workflow_runs"]
        ended = (run for run in self.odd_rows.each(slim, rows) if run["conclusion"] not in _UNRUN)
        return map(self._listed, filter(self._admits, ended))

    def probes(self) -> list[Probe]:
        pulls = Probe("pull requests", self._probe_pulls, is_needed=False)
        return [*super().probes(), pulls, Probe("timeouts", self._probe_annotations, is_needed=False)]

    def _probe_pulls(self) -> str:
        self.client.json(f"{self.repository_path}/pulls", {"per_page": 1}, shape=list)
        return "they can be read, so jobs are joined to them"

    def _probe_annotations(self) -> str:
        if not (self.trial and self.trial.jobs):
            raise Doubt("not tried: there is no job to try it on")
        if self._timeouts.annotations(self.trial.jobs[0].document.external_id) is None:
            raise Doubt(f"a job that hung will count as cancelled. Telling them apart {NEEDS_CHECKS}")
        return "a job that hung can be told from one that was cancelled"

    def _listed(self, run: Row) -> Listed:
        is_suspect = run["conclusion"] != "success" or was_rerun(run)
        version = f"{run['run_attempt']}/{run['updated_at']}"
        return Listed(self._unread(run), dates.parse_time(run["created_at"]), version, is_suspect, own_branch(run))

    def _unread_if_run(self, item: Row | Remember | Gap) -> Unread | Remember | Gap:
        return self._unread(item) if isinstance(item, dict) else item

    def _unread(self, run: Row) -> Unread:
        return Unread(str(run["id"]), partial(self._build, run))

    def _admits(self, run: Row) -> bool:
        has_jobs = run["conclusion"] != "skipped" or was_rerun(run)
        return has_jobs and admits(self.settings.branches, run["head_branch"]) and self._admits_workflow(run)

    def _admits_workflow(self, run: Row) -> bool:
        patterns = self.settings.workflows
        return not patterns or admits(patterns, self._workflow(run), _file_name(run), run["name"])

    def _workflow(self, run: Row) -> str | None:
        """`run-name` gives each run a name of its own, so the workflow is known by its id."""
        if name := self._workflow_names().get(run["workflow_id"]):
            return name
        # The workflow has been deleted. A run's name is its title too only where `run-name` may have set it.
        may_be_renamed = run["name"] in (None, run["display_title"])
        return (_file_name(run) if may_be_renamed else None) or run["name"]

    def _fetch_workflow_names(self) -> dict[int, str]:
        path = f"{self.repository_path}/actions/workflows"
        rows = self.client.rows(path, {"per_page": PAGE_SIZE}, key="workflows", allow=(404,))
        return dict(self.odd_rows.each(lambda row: (row["id"], row["name"]), rows))

    def _build(self, run: Row, pull: Pull | None = None, *, is_superseded: bool = False) -> Build:
        path = f"{self._runs_path}/{run['id']}"
        listed = self.client.rows(f"{path}/jobs", {"filter": "all", "per_page": PAGE_SIZE}, key="jobs", allow=_GONE)
        rows = _attempts(list(self.odd_rows.each(_whole_job, listed)))
        finished = [row for row in rows if row["status"] == "completed"]
        timeouts, gaps = self._timeouts.among(finished)
        for row in finished:
            row["conclusion"] = "timed_out" if row["id"] in timeouts else row["conclusion"]
        change = self._changes.of(run, pull)
        if self.selection and change.pull_request and any(row["conclusion"] != "success" for row in rows):
            change = change._replace(changed_paths=self._changes.paths_of(change.pull_request))
        artifacts = once(
            lambda: self.client.rows(f"{path}/artifacts", {"per_page": PAGE_SIZE}, key="artifacts", allow=(404,))
        )
        jobs = [
            Job(
                self._document(run, change, row),
                f"{self.repository_path}/actions/jobs/{row['id']}/logs",
                partial(self._test_cases, row, finished, artifacts),
                f"##[error]{timeouts[row['id']]}\n" if row["id"] in timeouts else None,
            )
            for row in rows
        ]
        whole = self._document(run, change, run | {"name": self._workflow(run)})
        if not listed and whole.conclusion == "failure":
            # The workflow's file is broken, so no job exists to carry the failure.
            broken = replace(whole, external_id=f"run-{run['id']}-{run['run_attempt']}", is_whole_run=True)
            jobs.append(Job(broken, None))
        # A matrix or a called workflow can be found broken in mid-run, when the jobs so far have passed.
        result = None if is_superseded else unexplained(whole.conclusion, _last_attempts(jobs))
        stand_in = replace(whole, external_id=f"run-{run['id']}", conclusion=result)
        is_finished = run["status"] == "completed" and len(finished) == len(rows)
        # A fork's run waits for a maintainer's approval.
        is_blocked = not listed and run["conclusion"] == "action_required" and not is_superseded
        changed_at = dates.parse_time(run["updated_at"])
        return Build(str(run["id"]), jobs, is_finished, changed_at, gaps, stand_in=stand_in, is_blocked=is_blocked)

    def _document(self, run: Row, change: Change, job: Row) -> Document:
        started_at = dates.parse_optional_time(job.get("started_at") or job.get("created_at"))
        workflow, attempt = self._workflow(run), job.get("run_attempt") or 1
        conclusion = _CONCLUSIONS.get(job["conclusion"], "skipped") if job["status"] == "completed" else None
        # GitHub does not show `continue-on-error`, so it is inferred from a failed job in a run that passed.
        has_run_passed = run["conclusion"] == "success" and attempt == (run["run_attempt"] or 1)
        return Document(
            origin=self.origin,
            external_id=str(job["id"]),
            kind="ci_job",
            project=self.project,
            url=job.get("html_url"),
            title=" / ".join(dict.fromkeys(filter(None, [workflow, job["name"]]))),
            created_at=started_at,
            job_name=job["name"],
            workflow=workflow,
            event=run["event"],
            run_id=str(run["id"]),
            attempt=attempt,
            conclusion=conclusion,
            is_allowed_to_fail=(has_run_passed and conclusion in FAILED_CONCLUSIONS) or None,
            steps=tuple(map(_step, job.get("steps") or ())),
            runner=job.get("runner_name") or None,
            runner_labels=tuple(job.get("labels") or ()),
            duration_s=seconds_between(started_at, dates.parse_optional_time(job.get("completed_at"))),
            shard=shard_in(job["name"] or ""),
            **change._asdict(),
        )

    def _test_cases(self, job: Row, jobs: Sequence[Row], artifacts: Callable[[], list[Row]]) -> list[junit.Case]:
        return [
            case
            for artifact in artifacts()
            if not artifact["expired"] and admits(self.report_patterns(), artifact["name"])
            if _uploader(artifact, jobs) is job
            for case in self.cases_at(f"{self.repository_path}/actions/artifacts/{artifact['id']}/zip")
        ]


def _last_attempts(jobs: Sequence[Job]) -> list[Document]:
    """`jobs` are in order of attempt. Several of one attempt may share a name."""
    last = {job.document.job_name: job.document.attempt for job in jobs}
    return [job.document for job in jobs if job.document.attempt == last[job.document.job_name]]


def _whole_job(job: Row) -> Row:
    """With every field that is read later, so that an odd job is found here and costs its run no other."""
    needed = ("id", "name", "status", *(["conclusion"] if job["status"] == "completed" else []))
    return {"conclusion": None, "started_at": None, "completed_at": None} | job | {key: job[key] for key in needed}


def _step(step: Row) -> Step:
    started_at = dates.parse_optional_time(step.get("started_at"))
    conclusion = _CONCLUSIONS.get(step["conclusion"], "skipped") if "conclusion" in step else None
    return Step(step.get("name", ""), conclusion, started_at.timestamp() if started_at else None)


def _file_name(run: Row) -> str:
    return str(run["path"] or "").partition("@")[0].rpartition("/")[2]


def _attempts(jobs: Sequence[Row]) -> list[Row]:
    """After "re-run failed jobs", the others appear again with new ids and their old times."""
    first_attempts: dict[tuple[str, ...], int] = {}
    kept = []
    for job in sorted(jobs, key=lambda job: (job.get("run_attempt") or 1, job["id"])):
        attempt = job.get("run_attempt") or 1
        if first_attempts.setdefault((job["name"], job["started_at"], job["completed_at"]), attempt) == attempt:
            kept.append(job)
    return kept


def _uploader(artifact: Row, jobs: Sequence[Row]) -> Row | None:
    """An artifact names no job. Of those running when it was made, take the likeliest by name, result and end."""
    made_at = dates.parse_optional_time(artifact.get("created_at"))
    words = _words(artifact["name"])

    def likelihood(job: Row) -> tuple[bool, int, bool, float]:
        has_failed = _CONCLUSIONS.get(job["conclusion"]) in FAILED_CONCLUSIONS
        ended_at = dates.parse_time(job["completed_at"])
        return str(job["id"]) in words, len(words & _words(job["name"])), has_failed, -ended_at.timestamp()

    def was_running(job: Row) -> bool:
        started_at, ended_at = (dates.parse_optional_time(job[key]) for key in ("started_at", "completed_at"))
        return bool(made_at and started_at and ended_at and started_at <= made_at <= ended_at + 5 * _SECOND)

    return max(filter(was_running, jobs), key=likelihood, default=None)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", name.lower()))
