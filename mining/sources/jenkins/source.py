"""Every build of a job, or of all jobs in a folder, multibranch project or matrix. A pipeline gives its stages."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from urllib.parse import unquote, urlsplit

from mining import dates
from mining.errors import SourceError
from mining.records import FAILED_CONCLUSIONS, Conclusion, Document, LogStatus, Row
from mining.sources.base import Context, Gap, Window
from mining.sources.ci.builds import Build, Job, Listed, Selection, Unread, once
from mining.sources.ci.filters import admits
from mining.sources.ci.source import CiSource
from mining.sources.http.source import span_of
from mining.sources.jenkins import reports, revisions
from mining.sources.jenkins.items import Item, path_of
from mining.sources.jenkins.revisions import actions_of, change_of
from mining.sources.jenkins.stages import NO_LOG, Stage, Stages
from mining.sources.links import jenkins_path
from mining.sources.probes import Doubt, Probe
from mining.sources.settings import SourceSettings

_PAGE_SIZE = 100
# Builds that are discarded between two pages shift the rest.
_PAGE_OVERLAP = 10
_DEEPEST_FOLDER = 12
# How far back the builds of a commit or pull request are looked for.
_SEARCHED = timedelta(days=30)
_BUILD = (
    f"number,result,building,inProgress,timestamp,duration,builtOn,{revisions.BUILD_FIELDS},"
    f"actions[causes[shortDescription],{revisions.ACTION_FIELDS}]"
)
_ITEM = (
    f"name,property[_class],labelExpression,jobs[name],activeConfigurations[name],builds[{_BUILD}]{{0,{_PAGE_SIZE}}}"
)
_CONCLUSIONS: dict[str, Conclusion] = {
    "SUCCESS": "success",
    "FAILURE": "failure",
    # Usually failed tests.
    "UNSTABLE": "failure",
    "ABORTED": "cancelled",
}
_EVENTS = {"Timer": "schedule", "UserId": "manual", "SCMTrigger": "push", "Branch": "push", "Upstream": "upstream"}
# The Build Timeout plugin aborts a build without a cause, and says so only in the log.
_TIMED_OUT = re.compile(r"Build timed out \(after [\d,.]+ minutes\)")
_NEEDS_PLUGIN = "stages stay mixed in one log, until the server has the Pipeline Graph View plugin"
_LOG_ENDS_BYTES = 2**21
_LINKED_BUILD = re.compile(r"((?:/job/[^/]+)+)(/[^/]+=[^/]+)?/(\d+)(?:#\d+)?")


class JenkinsSource(CiSource):
    def __init__(self, settings: SourceSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._stages = Stages(self.client)
        self._names = [name for name in str(settings.project).split("/") if name]

    def builds(self, start: datetime, end: datetime) -> Iterator[Listed]:
        builds = self._all_builds(start, end)
        listed = (self._listed(job, build) for job, build in builds if self._admits(job, build))
        return iter(sorted(listed, key=lambda listed: listed.at, reverse=True))

    def revisit(self, key: str) -> Build | None:
        path, _, number = key.rpartition("/")
        build = self.client.json(f"{key}/api/json", {"tree": _BUILD}, shape="number", allow=(404,))
        found = self._item(path) if build else None
        if not (build and found):
            return None
        job = Item(path).described_by(found)
        if not (configurations := job.configurations(found)):
            return self._build(job, build)
        runs = [run for item in configurations if (run := self.revisit(f"{item.path}/{number}"))]
        is_finished = _is_finished(build) and all(run.is_finished for run in runs)
        jobs = [job for run in runs for job in run.jobs]
        return Build(key, jobs, is_finished, _start_of(build), stand_in=self._stand_in(job, build))

    def selected(self, selection: Selection) -> list[Unread]:
        builds = list(self._all_builds(dates.now() - _SEARCHED, span_of(Window())[1]))
        chosen = [(job, build) for job, build in builds if _is_selected(job, build, selection)]
        if selection.pull_request:
            # Each job's newest build of the pull request, or of its commit on a branch.
            commits = {change_of(*newest).commit for newest in _newest_of_each_job(chosen)} - {None}
            chosen = _newest_of_each_job([*chosen, *(pair for pair in builds if change_of(*pair).commit in commits)])
        return [self._listed(job, build).build for job, build in chosen]

    def linked(self, address: str) -> Unread | None:
        site = self.settings.host.removeprefix("www.") + urlsplit(self.settings.base_url).path
        is_ours = address.startswith(f"{site}{jenkins_path(self._names)}/")
        found = _LINKED_BUILD.fullmatch(address.removeprefix(site)) if is_ours else None
        # A branch `a/b` is the job `a%2Fb`.
        names = [unquote(name).replace("/", "%2F") for name in found[1].split("/")[2::2]] if found else []
        if not found or {".", ".."} & set(names):
            return None
        return self.again(f"{path_of(names)}{found[2] or ''}/{found[3]}")

    def latest(self) -> Iterator[Listed]:
        builds = islice(self._all_builds(*span_of(Window())), 20)
        return (self._listed(job, build) for job, build in builds if _is_finished(build))

    def probes(self) -> list[Probe]:
        return [*super().probes(), Probe("stages", self._probe_stages, is_needed=False)]

    def _probe_stages(self) -> str:
        if self._stages.has_plugin is False:
            raise Doubt(f"a pipeline's {_NEEDS_PLUGIN}")
        return "each gets its own log" if self._stages.has_plugin else "the latest build is no pipeline, and has none"

    def status_of(self, log: str) -> LogStatus:
        if log.strip() == NO_LOG:
            return "missing"
        return "expired" if log.startswith("No such file: ") else super().status_of(log)

    def _item(self, path: str, allow: tuple[int, ...] = (404,)) -> Row | None:
        found: Row | None = self.client.json(f"{path}/api/json", {"tree": _ITEM}, allow=allow)
        return found

    def _all_builds(self, start: datetime, end: datetime) -> Iterator[tuple[Item, Row]]:
        root = Item(path_of(self._names))
        for job, found in self._jobs_in(root, self._item(root.path, allow=())):
            page = found.get("builds", found.get("allBuilds"))
            if page is None and job.path == root.path and not job.configurations(found):
                raise SourceError(
                    f"{self.settings.base_url}{job.path} has neither builds nor jobs: check url and project"
                )
            builds: Iterable[Row] = ()
            if job.configurations(found):
                # A matrix run has its parent's time, but appears only when it gets an executor. A parent that is
                # still running is therefore noted as unfinished, and `revisit` later finds all its runs.
                builds = [build for build in page or () if not _is_finished(build)]
            elif admits(self.settings.workflows, job.names[0]) and admits(self.settings.jobs, job.name):
                builds = self._history(job, page or [], start)
            for build in builds:
                with self.odd_rows.left_out():
                    yield from [(job, build)] if build["number"] and start <= _start_of(build) < end else ()

    def _jobs_in(self, item: Item, found: Row | None) -> Iterator[tuple[Item, Row]]:
        if found is None:
            return
        if "jobs" not in found:
            yield item.described_by(found), found
        if len(item.names) < _DEEPEST_FOLDER:
            inner = [*item.jobs(found), *item.configurations(found)]
            inner = [child for child in inner if not child.is_branch or admits(self.settings.branches, child.branch)]
            for child, details in zip(inner, self.in_parallel(self._item, [c.path for c in inner]), strict=True):
                yield from self._jobs_in(child, details)

    def _history(self, job: Item, page: list[Row], start: datetime) -> Iterator[Row]:
        """Newest first, to the end of the page that passes `start`. `builds` stops at 100; `allBuilds` is costly."""
        yield from page
        offset = 0
        while len(page) >= _PAGE_SIZE and _start_of(page[-1]) >= start:
            offset += _PAGE_SIZE - _PAGE_OVERLAP
            tree = f"allBuilds[{_BUILD}]{{{offset},{offset + _PAGE_SIZE}}}"
            before = page
            page = self.client.json(f"{job.path}/api/json", {"tree": tree}, shape="allBuilds")["allBuilds"]
            if page == before:
                return
            yield from (build for build in page if build["number"] < before[-1]["number"])

    def _admits(self, job: Item, build: Row) -> bool:
        settings = self.settings
        return admits(settings.workflows, job.names[0]) and admits(settings.branches, change_of(job, build).branch)

    def _listed(self, job: Item, build: Row) -> Listed:
        key = f"{job.path}/{build['number']}"
        unread = Unread(key, partial(self._build, job, build))
        result = str(build.get("result"))
        return Listed(unread, _start_of(build), result, result != "SUCCESS", change_of(job, build).branch)

    def _build(self, job: Item, build: Row) -> Build:
        path = f"{job.path}/{build['number']}"
        stand_in = self._stand_in(job, build)
        if not _is_finished(build):
            return Build(path, [], False, _start_of(build), stand_in=stand_in)
        document = self._document(job, build, self._result(path, build))
        suites = once(partial(reports.suites_of, self.client, path))
        stages = self._stages.of(job, build["number"]) if "WorkflowRun" in build.get("_class", "") else []
        parts = list(self._stage_jobs(document, stages or [], suites))
        ended = Build(path, parts, True, _start_of(build), whole_id=document.external_id, stand_in=stand_in)
        results = {stage.result for stage in stages or () if _conclusion(stage, document) in FAILED_CONCLUSIONS}
        # An unstable stage does not explain a failed build.
        if results and (build["result"] != "FAILURE" or "FAILURE" in results):
            return ended
        # The build itself then stands for all that happens outside its stages.
        whole = Job(document, f"{path}/consoleText", lambda: reports.cases_in(suites()))
        is_mixed = stages is None and document.conclusion in FAILED_CONCLUSIONS
        gaps = [Gap("stages_unlisted", f"{document.url}: its {_NEEDS_PLUGIN}")] if is_mixed else []
        return replace(ended, jobs=[whole, *parts], gaps=gaps, whole_id=None)

    def _stand_in(self, job: Item, build: Row) -> Document:
        document = self._document(job, build, None)
        return replace(document, external_id=f"{document.external_id}/running")

    def _result(self, path: str, build: Row) -> Conclusion:
        if build["result"] == "ABORTED" and ("Timeout" in _causes(build) or self._log_shows_timeout(path, build)):
            return "timed_out"
        return _CONCLUSIONS.get(build["result"], "skipped")

    def _document(self, job: Item, build: Row, conclusion: Conclusion | None) -> Document:
        change = change_of(job, build)
        event = next((event for word, event in _EVENTS.items() if word in _causes(build)), None)
        return Document(
            origin=f"jenkins:{self.settings.base_url.partition('://')[2].lower()}",
            # A job that is made again counts from 1 again.
            external_id=f"{'/'.join(job.names)}#{build['number']}@{build['timestamp']}",
            kind="ci_job",
            project=job.names[0],
            url=f"{self.settings.base_url}{job.path}/{build['number']}/",
            title=f"{'/'.join(map(unquote, job.names))} #{build['number']}",
            created_at=_start_of(build),
            job_name=job.name,
            workflow=job.names[0],
            event="pull_request" if change.pull_request else event,
            run_id=str(build["number"]),
            attempt=1,
            conclusion=conclusion,
            runner=build.get("builtOn") or None,
            runner_labels=(job.label,) if job.label else (),
            duration_s=build.get("duration", 0) / 1000,
            **change._asdict(),
        )

    def _log_shows_timeout(self, path: str, build: Row) -> bool:
        if any("Interrupted" in action.get("_class", "") and action.get("causes") for action in actions_of(build)):
            return False
        reply = self.client.get(f"{path}/consoleText", allow=(404,), max_bytes=self.context.limits.archive_bytes)
        return reply.ok and bool(_TIMED_OUT.search(reply.log(_LOG_ENDS_BYTES).text))

    def _stage_jobs(self, whole: Document, stages: Sequence[Stage], suites: Callable[[], list[Row]]) -> Iterator[Job]:
        failed = [stage for stage in stages if _conclusion(stage, whole) in FAILED_CONCLUSIONS]
        attempts: Counter[tuple[str, ...]] = Counter()
        last_tries = {stage.names: stage for stage in stages}
        for stage in stages:
            name = " / ".join(dict.fromkeys(stage.names))
            attempts[stage.names] += 1
            is_caught = whole.conclusion == "success" and stage in failed and stage is last_tries[stage.names]
            document = replace(
                whole,
                external_id=f"{whole.external_id}/{stage.id}",
                url=self.settings.base_url + stage.page_path,
                title=f"{whole.title} / {name}",
                created_at=stage.started_at or whole.created_at,
                job_name=f"{whole.job_name} / {name}",
                attempt=attempts[stage.names],
                conclusion=_conclusion(stage, whole),
                is_allowed_to_fail=is_caught or None,
                runner=stage.agent or None,
                duration_s=None if stage.duration_ms is None else stage.duration_ms / 1000,
            )
            tests = partial(reports.cases_of_stage, stage, stages, failed, suites)
            yield Job(document, stage.log_path, tests, other_name=whole.job_name)


def _is_selected(job: Item, build: Row, selection: Selection) -> bool:
    change = change_of(job, build)
    if selection.run:
        return str(build["number"]) == selection.run
    if selection.commit:
        return (change.commit or "").startswith(selection.commit)
    return change.pull_request == selection.pull_request


def _newest_of_each_job(builds: Iterable[tuple[Item, Row]]) -> list[tuple[Item, Row]]:
    return list({job.path: (job, build) for job, build in sorted(builds, key=lambda pair: pair[1]["number"])}.values())


def _causes(build: Row) -> str:
    return " ".join(cause.get("_class", "") for action in actions_of(build) for cause in action.get("causes", ()))


def _conclusion(stage: Stage, whole: Document) -> Conclusion:
    has_timed_out = stage.result == "ABORTED" and whole.conclusion == "timed_out"
    return "timed_out" if has_timed_out else _CONCLUSIONS.get(stage.result, "skipped")


def _is_finished(build: Row) -> bool:
    # `building` turns false before the steps after the build have ended.
    return bool(build.get("result")) and not (build.get("building") or build.get("inProgress"))


def _start_of(build: Row) -> datetime:
    return datetime.fromtimestamp(build["timestamp"] / 1000, UTC)
