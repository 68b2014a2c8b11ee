"""GitLab CI: every job attempt of a project or group, with child pipelines and test reports."""

import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from urllib.parse import urlsplit

from mining import dates
from mining.records import Conclusion, Document, LogStatus, Row
from mining.sources.base import Context, Gap, Window
from mining.sources.ci import junit
from mining.sources.ci.builds import Build, Job, Listed, Selection, Unread, once
from mining.sources.ci.filters import admits, only_choice
from mining.sources.ci.source import CiSource
from mining.sources.ci.unended import unexplained
from mining.sources.gitlab.api import PAGE, GitLabSource, project_in
from mining.sources.gitlab.changes import Changes
from mining.sources.http.listing import rows_by_time, stamp
from mining.sources.http.source import span_of
from mining.sources.settings import SourceSettings
from mining.text.job_names import shard_in

_CONCLUSIONS: dict[str, Conclusion] = {
    "success": "success",
    "failed": "failure",
    "canceled": "cancelled",
    "skipped": "skipped",
}
# It waits for a person or for a delay to end, and shows up in the list again when it goes on.
_BLOCKED = ("manual", "scheduled")
_AT_REST = (*_CONCLUSIONS, *_BLOCKED)
_TIMEOUTS = (
    "job_execution_timeout",
    "stuck_or_timeout_failure",
    # GitLab 19 splits those two into these.
    "server_timeout_running",
    "server_timeout_canceling",
    "stuck_pending_with_matching_runners",
    "stuck_pending_no_matching_runners",
    "no_updates_running",
    "no_updates_canceling",
)
# Its name from GitLab 19.2, and before.
_TRIGGER_LISTS: tuple[str, ...] = ("trigger_jobs", "bridges")
_MERGE_REQUEST_EVENTS = ("merge_request_event", "external_pull_request_event")
_CHILD = "parent_pipeline"
_DEEPEST_CHILD = 3
_SHARD_SUFFIX = re.compile(r"(?:[\s:]+(?:\[.*\]|\d+[\s:/\\]+\d+))+$")
_CUT_BY_RUNNER = "Job's log exceeded limit of"


class GitLabCiSource(GitLabSource, CiSource):
    def __init__(self, settings: SourceSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._is_group = once(partial(self.is_group, "pipelines"))
        self._projects = once(lambda: self._projects_of_group() if self._is_group() else [self.project])
        # The name that works comes first.
        self._trigger_lists = _TRIGGER_LISTS
        self._changes = Changes(self.client, self.is_trunk)

    def builds(self, start: datetime, end: datetime) -> Iterator[Listed]:
        lists = [self._pipelines(project, None, start, end) for project in self._projects()]
        return heapq.merge(*lists, key=lambda listed: listed.at, reverse=True)

    def latest(self) -> Iterator[Listed]:
        params = {"ref": only_choice(self.settings.branches), "per_page": 20}
        for project in self._projects()[:3]:
            url, allowed = f"{self.url_of('projects', project)}/pipelines", (403, 404) if self._is_group() else ()
            rows = self.client.json(url, params, shape=list, allow=allowed) or ()
            yield from self.odd_rows.each(partial(self._listed, project, None), rows)

    def late_changes(self, window: Window) -> Iterator[Unread]:
        """Children are reached through their parents, except when one is retried after its parent has ended."""
        for project in self._projects() if window.catch_up_from else ():
            yield from (listed.build for listed in self._pipelines(project, _CHILD, *span_of(window)))

    def selected(self, selection: Selection) -> Iterator[Unread]:
        for project in self._projects():
            url = self.url_of("projects", project)
            if selection.run:
                yield from [self.again(f"{project}/{selection.run}")] if selection.run.isdecimal() else ()
                continue
            if selection.pull_request:
                rows = self.client.rows(f"{url}/merge_requests/{selection.pull_request}/pipelines", PAGE, allow=(404,))
                # A merged-result pipeline and a branch's test one push under two commits.
                latest = {row["ref"]: row["sha"] for row in sorted(rows, key=lambda row: row["id"])}
                rows = [row for row in rows if row["sha"] == latest[row["ref"]]]
            elif commit := self.client.json(f"{url}/repository/commits/{selection.commit}", shape="id", allow=(404,)):
                rows = self.client.rows(f"{url}/pipelines", {"sha": commit["id"], **PAGE})
                rows += self._changes.trial_merges_of(url, commit["id"])
            else:
                continue
            yield from (self.again(f"{project}/{row['id']}") for row in rows)

    def linked(self, address: str) -> Unread | None:
        site = self.settings.host + urlsplit(self.settings.base_url.removesuffix("/api/v4")).path.lower()
        found = re.fullmatch(rf"{re.escape(site)}/(.+)/-/(jobs|pipelines)/(\d+)", address)
        if not found or not f"{found[1]}/".startswith(f"{self.project.lower()}/"):
            return None
        if found[2] == "pipelines":
            return self.again(f"{found[1]}/{found[3]}")
        return Unread(address, partial(self._pipeline_of_job, found[1], found[3]))

    def _pipeline_of_job(self, project: str, number: str) -> Build | None:
        job = self.client.json(f"{self.url_of('projects', project)}/jobs/{number}", shape="pipeline", allow=(404,))
        return self.revisit(f"{project}/{job['pipeline']['id']}") if job else None

    def revisit(self, key: str) -> Build | None:
        project, _, number = key.rpartition("/")
        pipeline = self.client.json(f"{self.url_of('projects', project)}/pipelines/{number}", shape="id", allow=(404,))
        return self._build(project, pipeline) if pipeline else None

    def status_of(self, log: str) -> LogStatus:
        return "cut" if _CUT_BY_RUNNER in log[-500:] else super().status_of(log)

    def _projects_of_group(self) -> list[str]:
        params = {"include_subgroups": "true", "with_shared": "false", "order_by": "id", "sort": "asc", **PAGE}
        pages = self.client.replies(f"{self.url_of('groups', self.project)}/projects", params, shape=list)
        return [str(project["id"]) for page in pages for project in page.data if project.get("jobs_enabled", True)]

    def _pipelines(self, project: str, source: str | None, start: datetime, end: datetime) -> Iterator[Listed]:
        """Newest change first. One that changes meanwhile leaves this span for the next pull's."""
        params = {"order_by": "updated_at", "sort": "desc", "updated_after": stamp(start), **PAGE}
        pipelines = rows_by_time(
            self.client,
            f"{self.url_of('projects', project)}/pipelines",
            params | {"source": source, "ref": only_choice(self.settings.branches)},
            field="updated_at",
            bound="updated_before",
            start=end,
            newest_first=True,
            # In a group, a project may have its pipelines turned off.
            allow=(403, 404) if self._is_group() else (),
        )
        return self.odd_rows.each(partial(self._listed, project, source), pipelines)

    def _listed(self, project: str, source: str | None, row: Row) -> Listed | None:
        if source not in (None, row.get("source")) or not admits(self.settings.branches, row["ref"]):
            return None
        build = Unread(f"{project}/{row['id']}", partial(self._build, project, row))
        return Listed(
            build, dates.parse_time(row["updated_at"]), row["updated_at"], row["status"] != "success", row["ref"]
        )

    def _build(self, project: str, pipeline: Row, depth: int = 0) -> Build:
        project_url = self.url_of("projects", project)
        url = f"{project_url}/pipelines/{pipeline['id']}"
        listed = self.client.rows(f"{url}/jobs", {"include_retried": "true", **PAGE}, allow=(404,))
        rows = [row for _, row in sorted(dict(self.odd_rows.each(lambda row: (row["id"], row), listed)).items())]
        whole = self._whole(project_url, pipeline, rows)
        report = once(lambda: self.client.json(f"{url}/test_report", allow=(404,)) or {})
        attempts: Counter[str] = Counter()
        stages = self.settings.workflows

        def job_of(row: Row) -> Job | None:
            attempts[row["name"]] += 1
            if not admits(stages, row.get("stage")):
                return None
            has_log = row.get("started_at") and not row.get("erased_at")
            log_path = f"{project_url}/jobs/{row['id']}/trace" if has_log else None
            return Job(_document(whole, row, attempts[row["name"]]), log_path, partial(_test_cases, row, rows, report))

        jobs = list(self.odd_rows.each(job_of, rows))
        triggers = self._triggers(url) if depth < _DEEPEST_CHILD else []
        started = [row for row in triggers or () if self._has_child(pipeline, row)]
        elsewhere = [row for row in triggers or () if row not in started and admits(stages, row.get("stage"))]
        children = [self._child(project, row, depth) for row in started]
        jobs += [job for child in children for job in child.jobs]
        # A child's own failure is stored once, as its parent's.
        is_lone_child = pipeline.get("source") == _CHILD and not (depth or self.selection)
        result = None if is_lone_child else _own_conclusion(pipeline, rows, elsewhere, children)
        runs = [str(row["downstream_pipeline"]["id"]) for row in started]
        unlisted = Gap("children_unlisted", f"GitLab does not list the child pipelines of {pipeline['web_url']}")
        return Build(
            f"{project}/{pipeline['id']}",
            jobs,
            pipeline["status"] in _AT_REST and all(child.is_finished for child in children),
            dates.parse_time(pipeline["updated_at"]),
            [unlisted] if rows and triggers is None else [gap for child in children for gap in child.gaps],
            stand_in=replace(whole, conclusion=result),
            is_blocked=pipeline["status"] in _BLOCKED or any(child.is_blocked for child in children),
            child_runs=(*runs, *(run for child in children for run in child.child_runs)),
        )

    def _triggers(self, pipeline_url: str) -> list[Row] | None:
        names = self._trigger_lists
        for name in names:
            if pages := list(self.client.replies(f"{pipeline_url}/{name}", PAGE, shape=list, allow=(404,))):
                self._trigger_lists = names if name == names[0] else names[::-1]
                return [row for page in pages for row in page.data]
        return None

    def _has_child(self, pipeline: Row, trigger: Row) -> bool:
        """A downstream pipeline in another project belongs to that project's source."""
        project = partial(project_in, base_url=self.settings.base_url)
        started = trigger.get("downstream_pipeline") or {}
        return bool(started) and project(started["web_url"]) == project(pipeline["web_url"])

    def _child(self, project: str, trigger: Row, depth: int) -> Build:
        pipeline = trigger["downstream_pipeline"]
        pipeline["source"] = _CHILD
        child = self._build(project, pipeline, depth + 1)
        return _allowed_to_fail(child) if trigger.get("allow_failure") else child

    def _whole(self, project_url: str, pipeline: Row, jobs: Sequence[Row]) -> Document:
        commit: Row = next((job["commit"] for job in jobs if "commit" in job), {})
        change = self._changes.of(
            project_url, pipeline, commit, self.selection.pull_request if self.selection else None
        )
        if self.selection and change.pull_request and any(job.get("status") != "success" for job in jobs):
            change = change._replace(changed_paths=self._changes.paths_of(project_url, change.pull_request))
        is_merge_request = pipeline.get("source") in _MERGE_REQUEST_EVENTS or "refs/merge-requests/" in pipeline["ref"]
        return Document(
            origin=self.origin,
            external_id=f"pipeline-{pipeline['id']}",
            kind="ci_job",
            project=project_in(pipeline["web_url"], self.settings.base_url),
            url=pipeline["web_url"],
            title="pipeline",
            created_at=dates.parse_time(pipeline.get("created_at") or pipeline["updated_at"]),
            job_name="pipeline",
            event="pull_request" if is_merge_request else pipeline.get("source"),
            run_id=str(pipeline["id"]),
            **change._asdict(),
        )


def _own_conclusion(
    pipeline: Row, jobs: Sequence[Row], elsewhere: Sequence[Row], children: Sequence[Build]
) -> Conclusion | None:
    """It fails outside its jobs if its configuration or a child's is broken, or if a trigger in `elsewhere` fails."""
    below = [job.document for child in children for job in child.jobs]
    wholes = [child.stand_in for child in children if child.stand_in and not child.stand_in.is_allowed_to_fail]
    if any(whole.conclusion == "failure" for whole in wholes) or any(_has_ended(row, "failed") for row in elsewhere):
        return "failure"
    # Only each job's last attempt can keep a pipeline red. The rows include the stages that the source leaves out.
    if any(_has_ended(job, "failed", "canceled") for job in {job.get("name"): job for job in jobs}.values()):
        return None
    return unexplained(
        _CONCLUSIONS.get(pipeline["status"]), {(job.run_id, job.job_name): job for job in below}.values()
    )


def _has_ended(job: Row, *statuses: str) -> bool:
    return job.get("status") in statuses and not job.get("allow_failure")


def _allowed_to_fail(child: Build) -> Build:
    jobs = [replace(job, document=replace(job.document, is_allowed_to_fail=True)) for job in child.jobs]
    return replace(child, jobs=jobs, stand_in=child.stand_in and replace(child.stand_in, is_allowed_to_fail=True))


def _document(whole: Document, job: Row, attempt: int) -> Document:
    has_timed_out = job["status"] == "failed" and job.get("failure_reason") in _TIMEOUTS
    runner = job.get("runner") or {}
    return replace(
        whole,
        external_id=str(job["id"]),
        url=job["web_url"],
        title=job["name"],
        created_at=dates.parse_optional_time(job.get("started_at") or job.get("created_at")),
        job_name=job["name"],
        workflow=job.get("stage"),
        attempt=attempt,
        conclusion="timed_out" if has_timed_out else _CONCLUSIONS.get(job["status"]),
        is_allowed_to_fail=job.get("allow_failure") or None,
        runner=runner.get("description") or (f"runner {runner['id']}" if runner else None),
        runner_labels=tuple(job.get("tag_list") or ()),
        duration_s=job.get("duration"),
        shard=shard_in(job["name"]),
        author=whole.author or (job.get("user") or {}).get("name"),
        log_status="expired" if job.get("erased_at") else None,
    )


def _test_cases(job: Row, jobs: Sequence[Row], report: Callable[[], Row]) -> list[junit.Case]:
    """The report has only last attempts and joins a job's shards, so it is used where it can be of one job only."""
    suite_name = _SHARD_SUFFIX.sub("", job["name"])
    shards = {row["name"]: row for row in jobs if _SHARD_SUFFIX.sub("", row["name"]) == suite_name}.values()
    suspects = [row for row in shards if row["status"] == "failed"] or list(shards)
    has_report = any(artifact.get("file_type") == "junit" for artifact in job.get("artifacts") or ())
    if not has_report or suspects != [job]:
        return []
    return [
        _case(case)
        for suite in report().get("test_suites", ())
        for case in (suite["test_cases"] if suite["name"] in (suite_name, job["name"]) else ())
        if case["status"] in ("failed", "error", "success")
    ]


def _case(case: Row) -> junit.Case:
    names = case.get("classname") or "", case["name"]
    if case["status"] == "success":
        return junit.passed(*names)
    return junit.case(*names, "", case.get("stack_trace") or case.get("system_output", ""))
