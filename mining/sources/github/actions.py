"""GitHub Actions: every job attempt, with the logs and test reports of those that failed."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise

from mining import dates
from mining.records import FAILED_CONCLUSIONS, Conclusion, Document
from mining.sources.base import Checkpoint, Gap, Window
from mining.sources.ci import junit
from mining.sources.ci.filters import admits, only_choice
from mining.sources.ci.source import Build, CiSource, Job, Listed, once, optional_time, seconds_between
from mining.sources.github.api import PAGE_SIZE, GitHubSource
from mining.sources.http.listing import Row, stamp
from mining.sources.http.source import span_of

# A filtered list of runs ends here, with no error.
_MOST_RUNS_A_QUERY = 1000
_RUNS_A_SLICE = 600
_SECOND = timedelta(seconds=1)
# A re-run keeps its run's place in the list. Most come within days, and none after a month.
_USUAL_RERUN = timedelta(days=2)
_LATEST_RERUN = timedelta(days=30)
_LEAST_RUNS_SWEPT = 2000
_RUN_FIELDS = "id name path event status conclusion head_branch head_sha html_url created_at updated_at run_attempt"
_CONCLUSIONS: dict[str, Conclusion] = {
    "success": "success",
    "failure": "failure",
    "startup_failure": "failure",
    "timed_out": "timed_out",
    "cancelled": "cancelled",
}


class GitHubActionsSource(GitHubSource, CiSource):
    def builds(self, window: Window) -> Iterator[Listed | Checkpoint | Gap]:
        start, end = span_of(window)
        if window.catch_up_from:
            for run in self._runs(max(window.catch_up_from, start - _USUAL_RERUN), start):
                yield from self._listed(run, rerun_since=start)
        count = 0
        for run in self._runs(start, end):
            count += 1
            yield from self._listed(run)
            if not isinstance(run, Gap):
                yield Checkpoint(dates.parse_time(run["created_at"]))
        through = min(end, self.end_of(window))
        yield Checkpoint(through)
        if window.catch_up_from:
            yield from self._sweep(window, window.catch_up_from, through, max(_LEAST_RUNS_SWEPT, 4 * count))

    def revisit(self, key: str) -> Build | None:
        run = self.client.json(f"{self.repository_path}/actions/runs/{key}", shape="id", allow=(404, 410))
        return self._build(_slim(run)) if run else None

    def _sweep(
        self, window: Window, history_start: datetime, through: datetime, most_runs: int
    ) -> Iterator[Listed | Checkpoint | Gap]:
        """Looks for late re-runs. In a big repository one round of the month is spread over several pulls."""
        state = window.resume
        swept_at = optional_time(state.get("swept_at")) or history_start
        began_at = optional_time(state.get("sweep_began_at")) or through
        position = optional_time(state.get("sweep_position")) or max(history_start, swept_at - _LATEST_RERUN)
        for count, run in enumerate(self._runs(position, span_of(window)[0] - _USUAL_RERUN)):
            if not isinstance(run, Gap):
                yield Checkpoint(through, _sweep_state(swept_at, stamp(began_at), run["created_at"]))
                if count >= most_runs:
                    return
            yield from self._listed(run, rerun_since=span_of(Window(swept_at))[0])
        yield Checkpoint(through, _sweep_state(began_at, None, None))

    def _listed(self, run: Row | Gap, rerun_since: datetime | None = None) -> Iterator[Listed | Gap]:
        if isinstance(run, Gap):
            yield run
            return
        if rerun_since and ((run["run_attempt"] or 1) == 1 or dates.parse_time(run["updated_at"]) < rerun_since):
            return
        file_name = (run["path"] or "").partition("@")[0].rpartition("/")[2]
        settings = self.settings
        if admits(settings.workflows, run["name"], file_name) and admits(settings.branches, run["head_branch"]):
            yield Listed(str(run["id"]), partial(self._build, run))

    def _runs(self, start: datetime, end: datetime) -> Iterator[Row | Gap]:
        """The runs created from `start` up to `end`, oldest first."""
        start, end = start.replace(microsecond=0), (end - timedelta.resolution).replace(microsecond=0) + _SECOND
        if start >= end:
            return
        is_one_second = end - start <= _SECOND
        total, runs = self._slice(start, end, reads_all=is_one_second)
        if total < _MOST_RUNS_A_QUERY or is_one_second:
            yield from sorted(runs, key=lambda run: (run["created_at"], run["id"]))
            if len(runs) < total:
                yield Gap("runs_unlisted", f"GitHub lists {len(runs):,} of the {total:,} runs from {stamp(start)} on")
            return
        parts = min(total // _RUNS_A_SLICE + 1, 32)
        cuts = {(start + (end - start) * part / parts).replace(microsecond=0) for part in range(parts)}
        for since, until in pairwise([*sorted(cuts), end]):
            yield from self._runs(since, until)

    def _slice(self, start: datetime, end: datetime, *, reads_all: bool) -> tuple[int, list[Row]]:
        """How many runs there are, and the runs unless they are too many."""
        params = {
            "created": f"{stamp(start)}..{stamp(end - _SECOND)}",
            "branch": only_choice(self.settings.branches),
            "exclude_pull_requests": "true",
            "per_page": PAGE_SIZE,
        }
        runs: dict[int, Row] = {}
        # A run that is deleted or arrives between two pages shifts the others; the counts then differ.
        for _ in range(3):
            totals = []
            for page in self.client.replies(f"{self.repository_path}/actions/runs", params, shape="workflow_runs"):
                totals.append(page.data["total_count"])
                if totals[0] >= _MOST_RUNS_A_QUERY and not reads_all:
                    return totals[0], []
                runs |= {run["id"]: _slim(run) for run in page.data["workflow_runs"]}
                if not page.data["workflow_runs"]:
                    break
            if len(set(totals) - {0}) <= 1:
                break
        return max(totals) if len(runs) < max(totals) else len(runs), list(runs.values())

    def _build(self, run: Row) -> Build:
        path = f"{self.repository_path}/actions/runs/{run['id']}"
        rows = self.client.rows(f"{path}/jobs", {"filter": "all", "per_page": PAGE_SIZE}, key="jobs", allow=(404, 410))
        finished = _attempts([row for row in rows if row["status"] == "completed"])
        artifacts = once(
            lambda: self.client.rows(f"{path}/artifacts", {"per_page": PAGE_SIZE}, key="artifacts", allow=(404,))
        )
        jobs = [self._job(run, row, partial(self._failed_tests, row, finished, artifacts)) for row in finished]
        if not rows and _CONCLUSIONS.get(run["conclusion"]) == "failure":
            # The workflow's file is broken, so no job exists to carry the failure.
            stand_in = {**run, "id": f"run-{run['id']}-{run['run_attempt']}", "started_at": run["created_at"]}
            jobs.append(Job(self._job(run, stand_in, list).document, None))
        is_finished = run["status"] == "completed" and all(row["status"] == "completed" for row in rows)
        return Build(str(run["id"]), jobs, is_finished, dates.parse_time(run["updated_at"]))

    def _job(self, run: Row, job: Row, failed_tests: Callable[[], list[junit.Case]]) -> Job:
        started_at = optional_time(job.get("started_at") or job.get("created_at"))
        document = Document(
            origin=self.origin,
            external_id=str(job["id"]),
            kind="ci_job",
            project=self.project,
            url=job.get("html_url"),
            title=" / ".join(dict.fromkeys(filter(None, [run["name"], job["name"]]))),
            created_at=started_at,
            job_name=job["name"],
            workflow=job.get("workflow_name") or run["name"],
            event=run["event"],
            run_id=str(run["id"]),
            attempt=job.get("run_attempt") or 1,
            conclusion=_CONCLUSIONS.get(job["conclusion"], "skipped"),
            commit=run["head_sha"],
            branch=run["head_branch"],
            runner=job.get("runner_name") or None,
            runner_labels=tuple(job.get("labels") or ()),
            duration_s=seconds_between(started_at, optional_time(job.get("completed_at"))),
        )
        return Job(document, f"{self.repository_path}/actions/jobs/{job['id']}/logs", failed_tests)

    def _failed_tests(self, job: Row, jobs: Sequence[Row], artifacts: Callable[[], list[Row]]) -> list[junit.Case]:
        return [
            case
            for artifact in artifacts()
            if not artifact["expired"] and admits(self.report_patterns(), artifact["name"])
            if _uploader(artifact, jobs) is job
            for case in self.cases_at(f"{self.repository_path}/actions/artifacts/{artifact['id']}/zip")
        ]


def _slim(run: Row) -> Row:
    """A run carries two whole repositories, and a thousand runs are held at once."""
    return {key: run.get(key) for key in _RUN_FIELDS.split()}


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
    made_at = optional_time(artifact.get("created_at"))
    words = _words(artifact["name"])

    def likelihood(job: Row) -> tuple[bool, int, bool, float]:
        has_failed = _CONCLUSIONS.get(job["conclusion"]) in FAILED_CONCLUSIONS
        ended_at = dates.parse_time(job["completed_at"])
        return str(job["id"]) in words, len(words & _words(job["name"])), has_failed, -ended_at.timestamp()

    def was_running(job: Row) -> bool:
        started_at, ended_at = optional_time(job["started_at"]), optional_time(job["completed_at"])
        return bool(made_at and started_at and ended_at and started_at <= made_at <= ended_at + 5 * _SECOND)

    return max(filter(was_running, jobs), key=likelihood, default=None)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", name.lower()))


def _sweep_state(swept_at: datetime, began_at: str | None, position: str | None) -> dict[str, str | None]:
    return {"swept_at": stamp(swept_at), "sweep_began_at": began_at, "sweep_position": position}
