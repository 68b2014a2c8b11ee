"""GitLab CI: every job attempt of a project or group, with child pipelines and test reports."""

import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial

from mining import dates
from mining.records import Conclusion, Document, LogStatus
from mining.sources.base import Checkpoint, Gap, Window
from mining.sources.ci import junit
from mining.sources.ci.filters import admits, only_choice
from mining.sources.ci.source import Build, CiSource, Job, Listed, once, optional_time
from mining.sources.gitlab.api import PAGE, GitLabSource, project_in
from mining.sources.http.listing import Row

_CONCLUSIONS: dict[str, Conclusion] = {
    "success": "success",
    "failed": "failure",
    "canceled": "cancelled",
    "skipped": "skipped",
}
# One that waits for a person shows up in the list again when it goes on.
_AT_REST = (*_CONCLUSIONS, "manual", "scheduled")
_TIMEOUTS = ("job_execution_timeout", "stuck_or_timeout_failure")
_MERGE_REQUEST_EVENTS = ("merge_request_event", "external_pull_request_event")
_CHILD = "parent_pipeline"
_DEEPEST_CHILD = 3
_SHARD_SUFFIX = re.compile(r"(?:[\s:]+(?:\[.*\]|\d+[\s:/\\]+\d+))+$")
_CUT_BY_RUNNER = "Job's log exceeded limit of"


class GitLabCiSource(GitLabSource, CiSource):
    def builds(self, window: Window) -> Iterator[Listed | Checkpoint | Gap]:
        is_group = self.is_group("pipelines")
        # Children are reached through their parents, except when one is retried after its parent has ended.
        sources = [None, _CHILD] if window.catch_up_from else [None]
        lists = [
            self._pipelines(project, source, window, may_be_off=is_group)
            for project in (self._projects_of_group() if is_group else [self.project])
            for source in sources
        ]
        for changed_at, project, pipeline in heapq.merge(*lists, key=lambda entry: entry[0]):
            if admits(self.settings.branches, pipeline["ref"]):
                yield Listed(f"{project}/{pipeline['id']}", partial(self._build, project, pipeline))
            yield Checkpoint(changed_at)
        yield Checkpoint(self.end_of(window))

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

    def _pipelines(
        self, project: str, source: str | None, window: Window, *, may_be_off: bool
    ) -> Iterator[tuple[datetime, str, Row]]:
        params = {"source": source, "ref": only_choice(self.settings.branches)}
        url = f"{self.url_of('projects', project)}/pipelines"
        for pipeline in self.changed(url, params, window, allow=(403, 404) if may_be_off else ()):
            if source is None or pipeline.get("source") == source:
                yield dates.parse_time(pipeline["updated_at"]), project, pipeline

    def _build(self, project: str, pipeline: Row, depth: int = 0) -> Build:
        project_url = self.url_of("projects", project)
        url = f"{project_url}/pipelines/{pipeline['id']}"
        rows = self.client.rows(f"{url}/jobs", {"include_retried": "true", **PAGE}, allow=(404,))
        rows = sorted({row["id"]: row for row in rows}.values(), key=lambda row: row["id"])
        report = once(lambda: self.client.json(f"{url}/test_report", allow=(404,)) or {})
        attempts: Counter[str] = Counter()
        jobs = []
        for row in rows:
            attempts[row["name"]] += 1
            if row["status"] in _CONCLUSIONS and admits(self.settings.workflows, row.get("stage")):
                has_log = row.get("started_at") and not row.get("erased_at")
                log_path = f"{project_url}/jobs/{row['id']}/trace" if has_log else None
                document = self._document(pipeline, row, attempts[row["name"]])
                jobs.append(Job(document, log_path, partial(_failed_tests, row, rows, report)))
        children = [self._build(project, child, depth + 1) for child in self._children(url, pipeline, depth)]
        return Build(
            f"{project}/{pipeline['id']}",
            [*jobs, *(job for child in children for job in child.jobs)],
            pipeline["status"] in _AT_REST and all(child.is_finished for child in children),
            dates.parse_time(pipeline["updated_at"]),
        )

    def _children(self, url: str, pipeline: Row, depth: int) -> list[Row]:
        """A downstream pipeline in another project belongs to that project's source."""
        bridges = self.client.rows(f"{url}/bridges", PAGE, allow=(404,)) if depth < _DEEPEST_CHILD else []
        project = partial(project_in, base_url=self.settings.base_url)
        children = [bridge["downstream_pipeline"] for bridge in bridges if bridge.get("downstream_pipeline")]
        return [
            {**child, "source": _CHILD}
            for child in children
            if project(child["web_url"]) == project(pipeline["web_url"])
        ]

    def _document(self, pipeline: Row, job: Row, attempt: int) -> Document:
        is_merge_request = pipeline.get("source") in _MERGE_REQUEST_EVENTS or "refs/merge-requests/" in pipeline["ref"]
        has_timed_out = job["status"] == "failed" and job.get("failure_reason") in _TIMEOUTS
        runner = job.get("runner") or {}
        return Document(
            origin=self.origin,
            external_id=str(job["id"]),
            kind="ci_job",
            project=project_in(job["web_url"], self.settings.base_url),
            url=job["web_url"],
            title=job["name"],
            created_at=optional_time(job.get("started_at") or job.get("created_at")),
            job_name=job["name"],
            workflow=job.get("stage"),
            event="pull_request" if is_merge_request else pipeline.get("source"),
            run_id=str(pipeline["id"]),
            attempt=attempt,
            conclusion="timed_out" if has_timed_out else _CONCLUSIONS[job["status"]],
            commit=pipeline["sha"],
            branch=pipeline["ref"],
            runner=runner.get("description") or (f"runner {runner['id']}" if runner else None),
            runner_labels=tuple(job.get("tag_list") or ()),
            duration_s=job.get("duration"),
            log_status="expired" if job.get("erased_at") else None,
        )


def _failed_tests(job: Row, jobs: Sequence[Row], report: Callable[[], Row]) -> list[junit.Case]:
    """The report has only last attempts and joins a job's shards, so it is used where it can be of one job only."""
    suite_name = _SHARD_SUFFIX.sub("", job["name"])
    shards = {row["name"]: row for row in jobs if _SHARD_SUFFIX.sub("", row["name"]) == suite_name}.values()
    suspects = [row for row in shards if row["status"] == "failed"] or list(shards)
    has_report = any(artifact.get("file_type") == "junit" for artifact in job.get("artifacts") or ())
    if not has_report or suspects != [job]:
        return []
    return [
        junit.Case(
            case.get("classname") or "", case["name"], "", case.get("stack_trace") or case["system_output"] or ""
        )
        for suite in report().get("test_suites", ())
        for case in (suite["test_cases"] if suite["name"] in (suite_name, job["name"]) else ())
        if case["status"] in ("failed", "error")
    ]
