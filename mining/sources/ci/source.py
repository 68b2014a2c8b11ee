"""The pull that all CI services share: list builds, read their jobs, and fetch each wanted log once."""

import dataclasses
import time
from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any, ClassVar, NamedTuple

from mining import dates
from mining.errors import SourceError
from mining.records import FAILED_CONCLUSIONS, Document, LogStatus
from mining.sources.base import Checkpoint, Gap, Paused, Pulled, Window
from mining.sources.ci import junit
from mining.sources.ci.builds import Build, Job, Listed, Remember, Selection, Unread
from mining.sources.ci.filters import admits, is_trunk
from mining.sources.ci.order import Mark, in_reading_order, tag_of
from mining.sources.ci.samples import DailySamples, is_in_share
from mining.sources.ci.trial import Trial
from mining.sources.ci.unended import unended_jobs
from mining.sources.http.client import HttpError
from mining.sources.http.reply import Reply
from mining.sources.http.source import HttpSource, span_of
from mining.sources.links import addresses_of
from mining.sources.probes import Probe

# A log that is not there yet may still be on its way from the runner.
_LOG_MAY_COME_WITHIN = timedelta(days=1)
# Services leave some builds queued for ever.
_BUILD_MAY_END_WITHIN = timedelta(days=35)
_BUILDS_TO_A_LOOKUP = 20
_OUTAGE = 10
_LONGEST_DOWNLOAD = 2 * 2**30
_FINAL: tuple[LogStatus, ...] = ("stored", "cut", "expired")


@dataclass
class _Download:
    build_key: str
    job: Job
    was_tried_before: bool
    wants_tests: bool
    reply: Reply | None = None
    error: HttpError | None = None
    cases: list[junit.Case] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)


class _Seen(NamedTuple):
    """From here on, this decides whether the build is unfinished."""

    key: str
    is_unfinished: bool
    # Why its jobs could not be read.
    error: HttpError | None = None


_Step = Document | Gap | Mark | Remember | _Seen | _Download


class CiSource(HttpSource):
    LOG_HEADERS: ClassVar[Mapping[str, str]] = {}
    # How many listed builds are held in memory to be put in order.
    MOST_HELD: ClassVar[int] = 20_000

    # Set while the runs that a person asked about are pulled. Those are worth more requests.
    selection: Selection | None = None
    # Set during `pull --check`.
    trial: Trial | None = None

    @abstractmethod
    def builds(self, start: datetime, end: datetime) -> Iterator[Listed | Gap]:
        """The builds of that span, newest first."""

    @abstractmethod
    def revisit(self, key: str) -> Build | None:
        """The build as it is now."""

    @abstractmethod
    def selected(self, selection: Selection) -> Iterable[Unread]: ...

    @abstractmethod
    def linked(self, address: str) -> Unread | None:
        """The build of an address from `links`, if that is in this source's project. It makes no request."""

    @abstractmethod
    def latest(self) -> Iterable[Listed]:
        """Some of the newest builds, in as few requests as can be."""

    def probes(self) -> list[Probe]:
        self.trial = Trial(self)
        return self.trial.probes()

    def late_changes(self, window: Window) -> Iterator[Unread | Remember | Gap]:
        """The builds from before the window that have changed in it, where `builds` does not give them."""
        yield from ()

    def status_of(self, log: str) -> LogStatus:
        """What a log's own text says of it."""
        return "stored" if log.strip() else "missing"

    def report_patterns(self) -> Sequence[str]:
        return junit.USUAL_ARTIFACTS if self.settings.test_reports is None else self.settings.test_reports

    def cases_at(self, path: str) -> list[junit.Case]:
        """The cases in an artifact."""
        if self.trial:
            self.trial.sample(path)
            return []
        limit = self.context.limits.log_bytes
        reply = self.client.get(path, max_bytes=limit)
        if reply.is_truncated:
            raise SourceError(f"it is larger than limits.log_bytes ({limit:,})")
        return junit.cases_in(reply.file, limit)

    def log_of(self, job: Job, max_bytes: int) -> Reply:
        reply = self.client.get(str(job.log_path), allow=(404, 410), headers=self.LOG_HEADERS, max_bytes=max_bytes)
        if reply.ok and reply.is_html and "html" in reply.headers.get("Content-Type", ""):
            raise SourceError(f"{reply.place} gave a web page in place of a log: {self.client.token_advice()}")
        return reply

    def fetch(self, window: Window) -> Iterator[Pulled]:
        unfinished = set(window.unfinished)
        state: dict[str, Any] = {}
        began: tuple[float, int] | None = None
        for step in self._read(self._listing(window), unfinished):
            if isinstance(step, Remember):
                state |= step.state
            elif isinstance(step, Mark):
                began = began or (time.monotonic(), self.client.requests_made)
                ahead = (tag_of(key, version) for key, version in step.read_ahead.items() if key not in unfinished)
                effort = self._effort(*began, step.history_read)
                yield Checkpoint(self.end_of(window), dict(state), tuple(unfinished), step.since, tuple(ahead), effort)
            else:
                yield step

    def pull_builds(self, builds: Iterable[Unread], linked: Collection[str] = ()) -> Iterator[Pulled]:
        """Just these, outside any window. A job whose address is in `linked` gets its log even if it passed."""
        return self.given(step for step in self._read(builds, set(), linked) if isinstance(step, Document | Gap))

    def pull_selected(self, selection: Selection) -> Iterator[Pulled]:
        """What is stored already comes again, without its log."""
        self.selection = selection
        for item in self.pull_builds(self.selected(selection)):
            if selection.pull_request and isinstance(item, Document) and item.commit and not self.is_trunk(item.branch):
                item = dataclasses.replace(item, pull_request=selection.pull_request)
            yield item

    def is_trunk(self, branch: str | None) -> bool:
        return is_trunk(self.context.trunk_branches, branch)

    def again(self, key: str) -> Unread:
        return Unread(key, partial(self.revisit, key))

    def _listing(self, window: Window) -> Iterator[Unread | Mark | Remember | Gap]:
        revisited = set(window.unfinished)
        yield from map(self.again, window.unfinished)
        start, end = span_of(window)
        new = in_reading_order(
            self.builds(start, end),
            start,
            read_before=window.read_ahead,
            is_trunk=self.is_trunk,
            most_held=self.MOST_HELD,
        )
        # Late changes come first, because the first mark lets the next pull start after them.
        for items in (self.late_changes(window), new):
            yield from (item for item in items if not (isinstance(item, Unread) and item.key in revisited))

    def _effort(self, began_at: float, requests_before: int, history_read: timedelta) -> float | None:
        quota = self.client.hourly_quota
        by_quota = (self.client.requests_made - requests_before) / quota * 3600 if quota else 0
        return max(time.monotonic() - began_at, by_quota) / history_read.total_seconds() if history_read else None

    def _read(
        self, listing: Iterable[Unread | Mark | Remember | Gap], unfinished: set[str], linked: Collection[str] = ()
    ) -> Iterator[Document | Gap | Mark | Remember]:
        """Reads builds and their logs in parallel, gives them in order, and keeps `unfinished` up to date."""
        self._on_their_way: set[str] = set()
        self._failed_in_a_row: Counter[str] = Counter()
        self._samples, self._linked = DailySamples(self.context), linked
        tried_before = frozenset(unfinished)
        builds = self.in_parallel(
            partial(self._read_build, tried_before), listing, only=lambda item: isinstance(item, Unread)
        )
        steps = (step for batch in _batches(builds) for step in self._steps(batch))
        for step in self.in_parallel(self._downloaded, steps, only=lambda step: isinstance(step, _Download)):
            if isinstance(step, _Seen):
                (unfinished.add if step.is_unfinished else unfinished.discard)(step.key)
                yield from self._unreachable("build", step.error, was_tried_before=step.key in tried_before)
            elif isinstance(step, _Download):
                yield from self._results(step, unfinished)
            else:
                yield step

    def _read_build(self, tried_before: Collection[str], item: Unread | Mark | Remember | Gap) -> Build | _Step:
        assert isinstance(item, Unread)
        try:
            with self.odd_rows.left_out():
                return item.read() or _Seen(item.key, is_unfinished=False)
        except HttpError as error:
            if not error.may_pass:
                raise
            return _Seen(item.key, is_unfinished=True, error=error)
        return _Seen(item.key, is_unfinished=item.key not in tried_before)

    def _steps(self, batch: Sequence[Build | _Step]) -> Iterator[_Step]:
        builds = [item for item in batch if isinstance(item, Build)]
        documents = [job.document for build in builds for job in build.jobs]
        documents += [build.stand_in for build in builds if build.stand_in]
        ids = [document.external_id for document in documents] + [build.whole_id for build in builds if build.whole_id]
        busy = set(self._on_their_way)
        stored = self.context.stored(documents[0].origin, ids) if documents else {}
        for item in batch:
            if isinstance(item, Build):
                yield from self._steps_of(item, stored, busy)
            else:
                yield item

    def _steps_of(self, build: Build, stored: Mapping[str, LogStatus], busy: set[str]) -> Iterator[_Step]:
        yield from build.gaps
        is_stuck = not build.is_finished and self.client.started_at - build.changed_at > _BUILD_MAY_END_WITHIN
        if is_stuck:
            yield Gap("never_finished", f"{self.settings.name}: build {build.key} has not finished; giving up on it")
        # Listed twice in one pull: whether its logs arrive is not known yet.
        is_busy = any(job.document.external_id in busy for job in build.jobs)
        yield _Seen(build.key, is_busy or not (build.is_finished or is_stuck))
        has_failed = any(job.document.conclusion in FAILED_CONCLUSIONS for job in build.jobs)
        jobs = [job for job in build.jobs if self._is_wanted(job) and build.whole_id not in stored]
        waiting = [job.document for job in jobs if job.document.conclusion is None]
        yield from unended_jobs(build, waiting, stored)
        if children := build.children_row():
            yield children
        for job in jobs:
            if job.document.conclusion and job.document.external_id not in busy:
                yield from self._steps_of_job(build, job, stored, busy, has_build_failed=has_failed)

    def _steps_of_job(
        self, build: Build, job: Job, stored: Mapping[str, LogStatus], busy: set[str], *, has_build_failed: bool
    ) -> Iterator[_Step]:
        document, job_id = job.document, job.document.external_id
        if document.conclusion in ("success", "skipped"):
            document = dataclasses.replace(document, steps=(), changed_paths=())
        wants_tests = self._is_linked(document) or self._wants_all_of(document)
        if stored.get(job_id) in _FINAL:
            yield from [dataclasses.replace(document, log_status=stored[job_id])] if self.selection else ()
        elif job.log_path and (wants_tests or self._is_sample(document, has_build_failed)):
            busy.add(job_id)
            self._on_their_way.add(job_id)
            yield _Download(build.key, dataclasses.replace(job, document=document), job_id in stored, wants_tests)
        else:
            unread: LogStatus = "missing" if document.conclusion in FAILED_CONCLUSIONS else "not_wanted"
            yield dataclasses.replace(document, text=job.last_words, log_status=document.log_status or unread)

    def _is_wanted(self, job: Job) -> bool:
        return self._is_linked(job.document) or admits(self.settings.jobs, job.document.job_name, job.other_name)

    def _is_linked(self, document: Document) -> bool:
        return bool(self._linked) and any(own in self._linked for own in addresses_of(document.url or "")[:1])

    def _wants_all_of(self, document: Document) -> bool:
        if document.conclusion == "success":
            return is_in_share(document, self.settings.passing_logs or 0)
        return document.conclusion in FAILED_CONCLUSIONS

    def _is_sample(self, document: Document, has_build_failed: bool) -> bool:
        is_wanted = document.conclusion == "success" and self.settings.passing_logs != 0
        return is_wanted and self._samples.takes(document, has_build_failed=has_build_failed)

    def _downloaded(self, step: _Step) -> _Step:
        assert isinstance(step, _Download) and step.job.log_path
        limits = self.context.limits
        most = max(min(_LONGEST_DOWNLOAD, limits.archive_bytes), limits.log_bytes)
        try:
            step.reply = self.log_of(step.job, most)
        except HttpError as error:
            if not error.may_pass:
                raise
            step.error = error
            return step
        self._add_tests(step)
        return step

    def _add_tests(self, download: _Download) -> None:
        try:
            download.cases = download.job.test_cases() if download.wants_tests and self.report_patterns() else []
        except Paused:
            raise
        except SourceError as error:
            message = f"cannot read the test report of {download.job.document.url}: {error}"
            download.gaps.append(Gap("test_report_unreadable", message))

    def _results(self, download: _Download, unfinished: set[str]) -> Iterator[Document | Gap]:
        document = download.job.document
        yield from self._unreachable("log", download.error, was_tried_before=download.was_tried_before)
        log, status = self._log(download.reply)
        may_come = status == "missing" and self.client.started_at - _end_of(document) < _LOG_MAY_COME_WITHIN
        if download.error or may_come:
            unfinished.add(download.build_key)
        if status != "stored" and not download.error:
            yield Gap(f"log_{status}", f"the log of {document.url} is {status}")
        yield from download.gaps
        # Passes serve the health of tests, which leaves out pull requests. They must never get a log cut.
        room = 0 if document.pull_request else self.context.limits.log_bytes // 4 - len(log or "")
        for addition in filter(None, [download.job.last_words, junit.as_xml(download.cases, room)]):
            log = (log.removesuffix("\n") + "\n" if log else "") + addition
        yield dataclasses.replace(document, text=log, log_status=status)
        self._on_their_way.discard(document.external_id)

    def _unreachable(self, what: str, error: HttpError | None, *, was_tried_before: bool) -> Iterator[Gap]:
        """One build or log that the service cannot give must not block a source for ever. Many mean an outage."""
        self._failed_in_a_row[what] = self._failed_in_a_row[what] + 1 if error else 0
        if error and self._failed_in_a_row[what] >= _OUTAGE and not was_tried_before:
            raise error
        if error:
            yield Gap(f"{what}_unreachable", str(error), is_error=not was_tried_before)

    def _log(self, reply: Reply | None) -> tuple[str | None, LogStatus]:
        if reply is None or not reply.ok:
            return None, "expired" if reply and reply.status == 410 else "missing"
        kept = reply.log(self.context.limits.log_bytes)
        status = "cut" if kept.was_cut else self.status_of(kept.text)
        return kept.text if status in ("stored", "cut") else None, status


def _end_of(document: Document) -> datetime:
    return (document.created_at or dates.now()) + timedelta(seconds=document.duration_s or 0)


def _batches(items: Iterable[Build | _Step]) -> Iterator[list[Build | _Step]]:
    """Asking the lake what it holds costs much the same for one job as for a thousand."""
    batch: list[Build | _Step] = []
    try:
        for item in items:
            batch.append(item)
            if sum(isinstance(held, Build) for held in batch) >= _BUILDS_TO_A_LOOKUP or len(batch) >= 100:
                yield batch
                batch = []
    except SourceError:
        yield batch
        raise
    yield batch
