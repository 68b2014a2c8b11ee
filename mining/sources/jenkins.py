"""Jenkins: every build of a job, or of all jobs in a folder, multibranch project or matrix."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from urllib.parse import quote, unquote

from mining.errors import SourceError
from mining.records import Conclusion, Document, LogStatus
from mining.sources.base import Checkpoint, Gap, Window
from mining.sources.ci import junit
from mining.sources.ci.filters import admits
from mining.sources.ci.source import Build, CiSource, Job, Listed
from mining.sources.http.listing import Row
from mining.sources.http.source import span_of

_PAGE_SIZE = 100
# Builds that are discarded between two pages shift the rest.
_PAGE_OVERLAP = 10
_DEEPEST_FOLDER = 12
_BUILD = (
    "number,result,building,inProgress,timestamp,duration,builtOn,"
    "actions[causes[shortDescription],lastBuiltRevision[SHA1,branch[name]]]"
)
_ITEM = (
    f"name,property[_class],labelExpression,jobs[name],activeConfigurations[name],builds[{_BUILD}]{{0,{_PAGE_SIZE}}}"
)
_SUITES = "suites[cases[className,name,status,errorDetails,errorStackTrace,flakyFailures[message,type,stackTrace]]]"
_CONCLUSIONS: dict[str, Conclusion] = {
    "SUCCESS": "success",
    "FAILURE": "failure",
    # Usually failed tests.
    "UNSTABLE": "failure",
    "ABORTED": "cancelled",
}
_EVENTS = {"Timer": "schedule", "UserId": "manual", "SCMTrigger": "push", "Branch": "push", "Upstream": "upstream"}
_PULL_REQUEST = re.compile(r"(?:PR|MR)-\d+(?:-head|-merge)?|(?:refs/)?(?:pr|pull)/\d+/\w+")
_REMOTE_PREFIX = re.compile(r"^(?:refs/)?(?:remotes/)?(?:heads/|origin/)")


@dataclass(frozen=True)
class _Item:
    """A job or folder. The URLs that the server gives may name another host, so `path` is built from names."""

    path: str
    is_branch: bool = False
    label: str = ""

    @property
    def names(self) -> list[str]:
        return [unquote(part) for part in re.findall(r"/(?:job/)?([^/]+)", self.path)]

    @property
    def name(self) -> str:
        """The branches of one project share a name, or no job would have enough builds for a rate."""
        return "/".join(self.names[:-1] if self.is_branch else self.names)


class JenkinsSource(CiSource):
    def builds(self, window: Window) -> Iterator[Listed | Checkpoint | Gap]:
        start, end = span_of(window)
        path = "".join(f"/job/{quote(name, safe='')}" for name in str(self.settings.project).split("/") if name)
        yield from self._inside(_Item(path), self._item(path, allow=()), start, end)
        yield Checkpoint(end)

    def revisit(self, key: str) -> Build | None:
        path = key.rpartition("/")[0]
        found = self.client.json(f"{key}/api/json", {"tree": _BUILD}, shape="number", allow=(404,))
        job = self._item(path) if found else None
        return self._build(_described(_Item(path), job), found) if job and found else None

    def status_of(self, log: str) -> LogStatus:
        return "expired" if log.startswith("No such file: ") else super().status_of(log)

    def _item(self, path: str, allow: tuple[int, ...] = (404,)) -> Row | None:
        found: Row | None = self.client.json(f"{path}/api/json", {"tree": _ITEM}, allow=allow)
        return found

    def _inside(self, item: _Item, found: Row | None, start: datetime, end: datetime) -> Iterator[Listed]:
        if found is None:
            return
        children = [f"/job/{quote(job['name'], safe='')}" for job in found.get("jobs") or ()]
        children += [f"/{quote(job['name'], safe='=,')}" for job in found.get("activeConfigurations") or ()]
        if "jobs" not in found and not children:
            yield from self._builds_of(_described(item, found), found, start, end)
        if len(item.names) < _DEEPEST_FOLDER:
            is_branch = "MultiBranch" in found.get("_class", "")
            inner = [_Item(item.path + child, is_branch) for child in children]
            inner = [child for child in inner if not is_branch or admits(self.settings.branches, _branch(child, {}))]
            for child, details in zip(inner, self.in_parallel(self._item, [c.path for c in inner]), strict=True):
                yield from self._inside(child, details, start, end)

    def _builds_of(self, job: _Item, found: Row, start: datetime, end: datetime) -> Iterator[Listed]:
        page = found.get("builds", found.get("allBuilds"))
        if page is None and job.name == "/".join(filter(None, str(self.settings.project).split("/"))):
            raise SourceError(f"{self.settings.base_url}{job.path} has neither builds nor jobs: check url and project")
        if not (admits(self.settings.workflows, job.names[0]) and admits(self.settings.jobs, job.name)):
            return
        for build in self._history(job, page or [], start):
            if start <= _start_of(build) < end and admits(self.settings.branches, _branch(job, _revision(job, build))):
                yield Listed(f"{job.path}/{build['number']}", partial(self._build, job, build))

    def _history(self, job: _Item, page: list[Row], start: datetime) -> Iterator[Row]:
        """Newest first, to the end of the page that passes `start`. `builds` stops at 100; `allBuilds` is costly."""
        yield from page
        offset = 0
        while len(page) >= _PAGE_SIZE and _start_of(page[-1]) >= start:
            offset += _PAGE_SIZE - _PAGE_OVERLAP
            tree = f"allBuilds[{_BUILD}]{{{offset},{offset + _PAGE_SIZE}}}"
            before, page = (
                page,
                self.client.json(f"{job.path}/api/json", {"tree": tree}, shape="allBuilds")["allBuilds"],
            )
            if page == before:
                return
            yield from (build for build in page if build["number"] < before[-1]["number"])

    def _build(self, job: _Item, build: Row) -> Build:
        path = f"{job.path}/{build['number']}"
        # `building` turns false before the steps after the build have ended.
        if build.get("building") or build.get("inProgress") or not build.get("result"):
            return Build(path, [], False, _start_of(build))
        revision = _revision(job, build)
        branch = _branch(job, revision)
        causes = " ".join(cause.get("_class", "") for action in _actions(build) for cause in action.get("causes", ()))
        event = next((event for word, event in _EVENTS.items() if word in causes), None)
        has_timed_out = build["result"] == "ABORTED" and "Timeout" in causes
        document = Document(
            origin=f"jenkins:{self.settings.base_url.partition('://')[2].lower()}",
            # A job that is made again counts from 1 again.
            external_id=f"{'/'.join(job.names)}#{build['number']}@{build['timestamp']}",
            kind="ci_job",
            project=job.names[0],
            url=f"{self.settings.base_url}{path}/",
            title=f"{'/'.join(map(unquote, job.names))} #{build['number']}",
            created_at=_start_of(build),
            job_name=job.name,
            workflow=job.names[0],
            event="pull_request" if _PULL_REQUEST.fullmatch(branch or "") else event,
            run_id=str(build["number"]),
            attempt=1,
            conclusion="timed_out" if has_timed_out else _CONCLUSIONS.get(build["result"], "skipped"),
            commit=revision.get("SHA1"),
            branch=branch,
            runner=build.get("builtOn") or None,
            runner_labels=(job.label,) if job.label else (),
            duration_s=build.get("duration", 0) / 1000,
        )
        return Build(
            path, [Job(document, f"{path}/consoleText", partial(self._failed_tests, path))], True, _start_of(build)
        )

    def _failed_tests(self, build_path: str) -> list[junit.Case]:
        tree = {"tree": f"{_SUITES},childReports[result[{_SUITES}]]"}
        report = self.client.json(f"{build_path}/testReport/api/json", tree, allow=(404,)) or {}
        results = [report, *(child.get("result") or {} for child in report.get("childReports", ()))]
        cases = (case for result in results for suite in result.get("suites", ()) for case in suite["cases"])
        return [failure for case in cases for failure in _failures(case)]


def _described(item: _Item, found: Row) -> _Item:
    properties = " ".join((entry or {}).get("_class", "") for entry in found.get("property") or ())
    return _Item(item.path, item.is_branch or "BranchJobProperty" in properties, found.get("labelExpression") or "")


def _failures(case: Row) -> Iterator[junit.Case]:
    names = case.get("className") or "", case["name"]
    # A test that passed last time is a REGRESSION, and FIXED is a pass.
    if case["status"] in ("FAILED", "REGRESSION"):
        yield junit.Case(*names, case.get("errorDetails") or "", case.get("errorStackTrace") or "")
    for flake in case.get("flakyFailures") or ():
        message, trace, error_type = (flake.get(key) or "" for key in ("message", "stackTrace", "type"))
        yield junit.Case(*names, message, trace, "flakyFailure", error_type)


def _start_of(build: Row) -> datetime:
    return datetime.fromtimestamp(build["timestamp"] / 1000, UTC)


def _actions(build: Row) -> list[Row]:
    return [action for action in build.get("actions") or () if action]


def _revision(job: _Item, build: Row) -> Row:
    """A pipeline's libraries have revisions too."""
    revisions: list[Row] = [
        action["lastBuiltRevision"] for action in _actions(build) if action.get("lastBuiltRevision")
    ]
    own = [revision for revision in revisions if _branch(_Item(job.path), revision) == _branch(job, revision)]
    return (own or revisions or [{}])[0]


def _branch(job: _Item, revision: Row) -> str | None:
    if job.is_branch:
        return unquote(job.names[-1])
    return next((_REMOTE_PREFIX.sub("", branch["name"]) for branch in revision.get("branch") or ()), None)
