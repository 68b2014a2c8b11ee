"""Buildkite: every command job of a pipeline, retried ones too."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import dropwhile
from typing import ClassVar

from mining import dates
from mining.records import FAILED_CONCLUSIONS, Conclusion, Document, Row
from mining.sources.base import Window
from mining.sources.ci import junit
from mining.sources.ci.builds import Build, Job, Listed, Selection, Unread, seconds_between
from mining.sources.ci.changes import Change
from mining.sources.ci.filters import admits, only_choice
from mining.sources.ci.source import CiSource
from mining.sources.ci.unended import unexplained
from mining.sources.http.listing import rows_by_time, stamp
from mining.sources.http.source import span_of
from mining.sources.http.transport import Credentials, Params

_PAGE_SIZE = 100
_ALL_TRIES = {"include_retried_jobs": "true"}
_UNFINISHED = ("creating", "scheduled", "running", "failing", "canceling")
# A build has `passed` as soon as the jobs that still run are all allowed to fail.
_UNFINISHED_JOB = ("pending", "scheduled", "reserved", "limiting", "limited", "assigned", "accepted", "running")
_ENDING_JOB = ("canceling", "timing_out")
# How far back a pull request's builds are looked for.
_SEARCHED = timedelta(days=7)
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
    # The list holds each build's jobs.
    MOST_HELD: ClassVar[int] = 500
    # A user may make 50 requests a minute.
    PACES = ((48, 60.0),)

    def credentials(self, token: str) -> Credentials:
        return Credentials({"Authorization": f"Bearer {token}"})

    def builds(self, start: datetime, end: datetime) -> Iterator[Listed]:
        return self.odd_rows.each(
            self._listed, self._created(start, end, {"branch": only_choice(self.settings.branches)})
        )

    def latest(self) -> Iterator[Listed]:
        params = {"branch": only_choice(self.settings.branches), "per_page": 10}
        return self.odd_rows.each(self._listed, self.client.json(self._builds_url, params, shape=list))

    def late_changes(self, window: Window) -> Iterator[Unread]:
        if window.catch_up_from:
            start = span_of(window)[0]
            # A retry gives an old build a new finishing time.
            filters = {"finished_from": stamp(start), "branch": only_choice(self.settings.branches)}
            rows = self._created(window.catch_up_from, start, filters)
            yield from (listed.build for listed in self.odd_rows.each(self._listed, rows))

    def selected(self, selection: Selection) -> Iterator[Unread]:
        if selection.run:
            yield from [self.again(selection.run)] if selection.run.isdecimal() else ()
            return
        commit = selection.commit
        if commit is None or len(commit) < 40:
            # The list has no filter for a pull request, nor for the start of a commit.
            recent = self._created(dates.now() - _SEARCHED, span_of(Window())[1], {})
            commit = next(self.odd_rows.each(partial(_commit_if_selected, selection), recent), None)
        rows = (
            self.client.rows(self._builds_url, {"commit": commit, "per_page": _PAGE_SIZE, **_ALL_TRIES})
            if commit
            else []
        )
        yield from map(_as_read, self.odd_rows.each(self._build, rows))

    def linked(self, address: str) -> Unread | None:
        found = re.fullmatch(r"buildkite\.com/([^/]+/[^/]+)/builds/(\d+)(?:#.*)?", address)
        return self.again(found[2]) if found and found[1] == str(self.settings.project).lower() else None

    def revisit(self, key: str) -> Build | None:
        build = self.client.json(f"{self._builds_url}/{key}", _ALL_TRIES, shape="number", allow=(404,))
        return self._build(build) if build else None

    @property
    def _builds_url(self) -> str:
        organization, pipeline = str(self.settings.project).split("/")
        return (
            f"{self.settings.base_url.removesuffix('/v2')}/v2/organizations/{organization}/pipelines/{pipeline}/builds"
        )

    def _created(self, start: datetime, end: datetime, filters: Params) -> Iterator[Row]:
        params = {"created_from": stamp(start), "per_page": _PAGE_SIZE, **_ALL_TRIES, **filters}
        return rows_by_time(
            self.client, self._builds_url, params, field="created_at", bound="created_to", start=end, newest_first=True
        )

    def _listed(self, row: Row) -> Listed | None:
        if not (admits(self.settings.branches, row["branch"]) and admits(self.settings.workflows, self._pipeline)):
            return None
        build = self._build(row)
        ended = [job.document.conclusion for job in build.jobs if job.document.conclusion]
        is_suspect = any(conclusion in FAILED_CONCLUSIONS for conclusion in ended)
        branch = None if row.get("pull_request") else row["branch"]
        version = f"{len(ended)}/{row.get('finished_at')}"
        return Listed(_as_read(build), dates.parse_time(row["created_at"]), version, is_suspect, branch)

    @property
    def _pipeline(self) -> str:
        return str(self.settings.project).partition("/")[2]

    def _build(self, build: Row) -> Build:
        commands = list(self.odd_rows.each(lambda job: job if job["type"] == "script" else None, build["jobs"]))
        earlier = {job["retried_in_job_id"]: job.get("id") for job in commands if job.get("retried_in_job_id")}
        whole = self._whole(build)
        jobs = list(self.odd_rows.each(lambda job: self._job(whole, job, _attempt(job, earlier)), commands))
        started = [job["started_at"] for job in commands if job.get("started_at")]
        changed_at = max(map(dates.parse_time, [build["created_at"], *started]))
        is_running = any(job.get("state") in (*_UNFINISHED_JOB, *_ENDING_JOB) for job in commands)
        is_finished = not (is_running or build["state"] in _UNFINISHED)
        last_attempts = [job.document for job in jobs if job.document.external_id not in earlier.values()]
        result = unexplained(_CONCLUSIONS.get(build["state"]), last_attempts)
        # A block step can ask for the build to count as failed while it waits.
        is_blocked = bool(build.get("blocked")) and (result == "failure" or not _goes_on_past_a_block(build["jobs"]))
        stand_in = replace(
            whole, conclusion="failure" if _has_failed_trigger(build) else None if is_blocked else result
        )
        return Build(str(build["number"]), jobs, is_finished, changed_at, stand_in=stand_in, is_blocked=is_blocked)

    def _whole(self, build: Row) -> Document:
        event = "push" if build.get("source") == "webhook" else build.get("source")
        return Document(
            origin=f"buildkite:{self.settings.host}",
            external_id=build["id"],
            kind="ci_job",
            project=str(self.settings.project),
            url=build.get("web_url"),
            title=self._pipeline,
            created_at=dates.parse_time(build["created_at"]),
            job_name=self._pipeline,
            workflow=self._pipeline,
            event="pull_request" if build.get("pull_request") else event,
            run_id=str(build["number"]),
            **_change(build)._asdict(),
        )

    def _job(self, whole: Document, job: Row, attempt: int) -> Job:
        url = f"{self._builds_url}/{whole.run_id}/jobs/{job['id']}"
        started_at = dates.parse_optional_time(job.get("started_at"))
        name = job.get("name") or job.get("step_key") or job.get("command")
        document = replace(
            whole,
            external_id=job["id"],
            url=job.get("web_url"),
            title=name,
            created_at=started_at or dates.parse_optional_time(job.get("created_at")) or whole.created_at,
            job_name=name,
            attempt=attempt,
            conclusion=_conclusion(job),
            is_allowed_to_fail=job.get("soft_failed") or None,
            runner=(job.get("agent") or {}).get("name"),
            runner_labels=tuple(rule for rule in job.get("agent_query_rules") or () if rule != "*"),
            duration_s=seconds_between(started_at, dates.parse_optional_time(job.get("finished_at"))),
            shard=_shard(job),
        )
        return Job(document, f"{url}/log.txt" if started_at else None, partial(self._test_cases, url))

    def _test_cases(self, job_url: str) -> list[junit.Case]:
        return [
            case
            for artifact in self.client.rows(f"{job_url}/artifacts", {"per_page": _PAGE_SIZE}, allow=(404,))
            if artifact["state"] == "finished" and artifact["path"].lower().endswith((".xml", ".zip"))
            if admits(self.report_patterns(), artifact["path"])
            for case in self.cases_at(f"{job_url}/artifacts/{artifact['id']}/download")
        ]


def _goes_on_past_a_block(steps: Sequence[Row]) -> bool:
    """Then its block steps are switches for optional jobs, as manual jobs that may fail are on GitLab."""
    from_block = dropwhile(lambda step: (step.get("type"), step.get("state")) != ("manual", "blocked"), steps)
    return any(step.get("started_at") for step in from_block if step.get("type") == "script")


def _has_failed_trigger(build: Row) -> bool:
    """The build that it started is another pipeline's, so no job of this one shows the failure."""
    triggers = (step for step in build["jobs"] if step.get("type") == "trigger" and step.get("state") == "failed")
    return build["state"] != "passed" and any(not (step.get("soft_failed") or step.get("retried")) for step in triggers)


def _as_read(build: Build) -> Unread:
    return Unread(build.key, lambda: build)


def _commit_if_selected(selection: Selection, build: Row) -> str | None:
    change = _change(build)
    if selection.commit:
        return change.commit if str(change.commit).startswith(selection.commit) else None
    return change.commit if change.pull_request == selection.pull_request else None


def _change(build: Row) -> Change:
    change = Change(build["commit"], build["branch"], (build.get("author") or build.get("creator") or {}).get("name"))
    pull = build.get("pull_request") or {}
    if str(pull.get("id")).isdecimal():
        return change._replace(pull_request=int(pull["id"]), target_branch=pull.get("base"))
    return change.as_its_branch_says()


def _shard(job: Row) -> str | None:
    index, total = job.get("parallel_group_index"), job.get("parallel_group_total")
    return f"{index + 1}/{total}" if index is not None and total else None


def _conclusion(job: Row) -> Conclusion | None:
    if job["state"] == "finished":
        return "success" if job.get("exit_status") == 0 else "failure"
    return _CONCLUSIONS.get(job["state"])


def _attempt(job: Row, earlier: Mapping[str, str]) -> int:
    tries = [job["id"]]
    while tries[-1] in earlier and len(tries) <= len(earlier):
        tries.append(earlier[tries[-1]])
    return max(len(tries), int(job.get("retries_count") or 0) + 1)
