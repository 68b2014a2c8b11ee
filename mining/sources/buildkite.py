"""Buildkite: every command job of a pipeline, retried ones too."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from functools import partial
from typing import ClassVar

from mining import dates
from mining.records import Conclusion, Document
from mining.sources.base import Checkpoint, Gap, Window
from mining.sources.ci import junit
from mining.sources.ci.filters import admits, only_choice
from mining.sources.ci.source import Build, CiSource, Job, Listed, optional_time, seconds_between
from mining.sources.http.listing import Row, rows_by_time, stamp
from mining.sources.http.source import span_of
from mining.sources.http.transport import Credentials, Params

_PAGE_SIZE = 100
_ALL_TRIES = {"include_retried_jobs": "true"}
_UNFINISHED = ("creating", "scheduled", "running", "failing", "canceling")
_CONCLUSIONS: dict[str, Conclusion] = {
    "passed": "success",
    "failed": "failure",
    "timed_out": "timed_out",
    # No agent took it in time.
    "expired": "timed_out",
    "canceled": "cancelled",
    # A condition, or the failure of an earlier step, kept these from running.
    **dict.fromkeys(("skipped", "broken", "waiting_failed", "blocked_failed", "unblocked_failed"), "skipped"),
}


class BuildkiteSource(CiSource):
    LOG_HEADERS: ClassVar[Mapping[str, str]] = {"Accept": "text/plain"}

    def credentials(self, token: str) -> Credentials:
        return Credentials({"Authorization": f"Bearer {token}"})

    def builds(self, window: Window) -> Iterator[Listed | Checkpoint | Gap]:
        start, end = span_of(window)
        if window.catch_up_from:
            # A retry gives an old build a new finishing time.
            yield from self._created(window.catch_up_from, start, {"finished_from": stamp(start)})
        # The list is newest first, so the cursor can move only a slice at a time. Slices adapt to the pipeline's pace.
        step = timedelta(days=1)
        while start < end:
            stop, count = min(start + step, end), 0
            for listed in self._created(start, stop, {}):
                count += 1
                yield listed
            yield Checkpoint(stop)
            start, step = (
                stop,
                step * 4 if count < _PAGE_SIZE / 4 else max(step * _PAGE_SIZE / count, timedelta(hours=1)),
            )

    def revisit(self, key: str) -> Build | None:
        build = self.client.json(f"{self._builds_url}/{key}", _ALL_TRIES, shape="number", allow=(404,))
        return self._build(build) if build else None

    @property
    def _builds_url(self) -> str:
        organization, pipeline = str(self.settings.project).split("/")
        return (
            f"{self.settings.base_url.removesuffix('/v2')}/v2/organizations/{organization}/pipelines/{pipeline}/builds"
        )

    def _created(self, start: datetime, end: datetime, filters: Params) -> Iterator[Listed]:
        branch = only_choice(self.settings.branches)
        params = {"created_from": stamp(start), "branch": branch, "per_page": _PAGE_SIZE, **_ALL_TRIES, **filters}
        for build in rows_by_time(
            self.client, self._builds_url, params, field="created_at", bound="created_to", start=end, newest_first=True
        ):
            if admits(self.settings.branches, build["branch"]) and admits(self.settings.workflows, self._pipeline):
                yield Listed(str(build["number"]), partial(self._build, build))

    @property
    def _pipeline(self) -> str:
        return str(self.settings.project).partition("/")[2]

    def _build(self, build: Row) -> Build:
        commands = [job for job in build["jobs"] if job["type"] == "script"]
        earlier = {job["retried_in_job_id"]: job["id"] for job in commands if job.get("retried_in_job_id")}
        jobs = [self._job(build, job, _attempt(job, earlier)) for job in commands if _conclusion(job)]
        started = [job["started_at"] for job in commands if job.get("started_at")]
        changed_at = max(map(dates.parse_time, [build["created_at"], *started]))
        return Build(str(build["number"]), jobs, build["state"] not in _UNFINISHED, changed_at)

    def _job(self, build: Row, job: Row, attempt: int) -> Job:
        url = f"{self._builds_url}/{build['number']}/jobs/{job['id']}"
        started_at = optional_time(job.get("started_at"))
        name = job.get("name") or job.get("step_key") or job.get("command")
        event = "push" if build.get("source") == "webhook" else build.get("source")
        document = Document(
            origin=f"buildkite:{self.settings.host}",
            external_id=job["id"],
            kind="ci_job",
            project=str(self.settings.project),
            url=job.get("web_url"),
            title=name,
            created_at=started_at or dates.parse_time(job.get("created_at") or build["created_at"]),
            job_name=name,
            workflow=self._pipeline,
            event="pull_request" if build.get("pull_request") else event,
            run_id=str(build["number"]),
            attempt=attempt,
            conclusion=_conclusion(job),
            commit=build["commit"],
            branch=build["branch"],
            runner=(job.get("agent") or {}).get("name"),
            runner_labels=tuple(rule for rule in job.get("agent_query_rules") or () if rule != "*"),
            duration_s=seconds_between(started_at, optional_time(job.get("finished_at"))),
        )
        return Job(document, f"{url}/log.txt" if started_at else None, partial(self._failed_tests, url))

    def _failed_tests(self, job_url: str) -> list[junit.Case]:
        return [
            case
            for artifact in self.client.rows(f"{job_url}/artifacts", {"per_page": _PAGE_SIZE}, allow=(404,))
            if artifact["state"] == "finished" and artifact["path"].lower().endswith((".xml", ".zip"))
            if admits(self.report_patterns(), artifact["path"])
            for case in self.cases_at(f"{job_url}/artifacts/{artifact['id']}/download")
        ]


def _conclusion(job: Row) -> Conclusion | None:
    if job["state"] == "finished":
        return "success" if job.get("exit_status") == 0 else "failure"
    return _CONCLUSIONS.get(job["state"])


def _attempt(job: Row, earlier: Mapping[str, str]) -> int:
    tries = [job["id"]]
    while tries[-1] in earlier and len(tries) <= len(earlier):
        tries.append(earlier[tries[-1]])
    return max(len(tries), int(job.get("retries_count") or 0) + 1)
