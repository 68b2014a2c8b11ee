"""The pull that all CI services share: list builds, read their jobs, and fetch each wanted log once."""

import dataclasses
import threading
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any, ClassVar, NamedTuple, TypeVar

from mining import dates
from mining.digests import digest
from mining.errors import SourceError
from mining.records import FAILED_CONCLUSIONS, Document, LogStatus
from mining.sources.base import Checkpoint, Gap, Paused, Pulled, Window
from mining.sources.ci import junit
from mining.sources.ci.filters import admits
from mining.sources.http.client import HttpError
from mining.sources.http.reply import Reply
from mining.sources.http.source import HttpSource

Value = TypeVar("Value")

# A log that is not there yet may still be on its way from the runner.
_LOG_MAY_COME_WITHIN = timedelta(days=1)
# Services leave some builds queued for ever.
_BUILD_MAY_END_WITHIN = timedelta(days=35)
_BUILDS_TO_A_LOOKUP = 20
_OUTAGE = 10
_LONGEST_DOWNLOAD = 2 * 2**30
_FINAL: tuple[LogStatus, ...] = ("stored", "cut", "expired")


@dataclass(frozen=True)
class Job:
    """A finished attempt. `log_path` is None for one that never ran."""

    document: Document
    log_path: str | None
    # Fetches the failed cases of its test reports.
    failed_tests: Callable[[], list[junit.Case]] = list


@dataclass(frozen=True)
class Build:
    """A run, pipeline or build. `key` is what `revisit` needs."""

    key: str
    jobs: Sequence[Job]
    is_finished: bool
    changed_at: datetime


class Listed(NamedTuple):
    """A build that a list names. `read` runs in a thread, and gives None if the build is gone."""

    key: str
    read: Callable[[], Build | None]


@dataclass
class _Download:
    build_key: str
    job: Job
    was_tried_before: bool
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


_Step = Pulled | _Seen | _Download


class CiSource(HttpSource):
    LOG_HEADERS: ClassVar[Mapping[str, str]] = {}

    @abstractmethod
    def builds(self, window: Window) -> Iterator[Listed | Checkpoint | Gap]:
        """The builds of the window, and those before it that changed late. A checkpoint covers all before it."""

    @abstractmethod
    def revisit(self, key: str) -> Build | None:
        """The build as it is now."""

    def status_of(self, log: str) -> LogStatus:
        """What a log's own text says of it."""
        return "stored" if log.strip() else "missing"

    def report_patterns(self) -> Sequence[str]:
        return junit.USUAL_ARTIFACTS if self.settings.test_reports is None else self.settings.test_reports

    def cases_at(self, path: str) -> list[junit.Case]:
        """The failed cases in an artifact."""
        limit = self.context.limits.log_bytes
        reply = self.client.get(path, max_bytes=limit)
        if reply.is_truncated:
            raise SourceError(f"it is larger than limits.log_bytes ({limit:,})")
        return junit.failed_cases(reply.file, limit)

    def fetch(self, window: Window) -> Iterator[Pulled]:
        self._on_their_way: set[str] = set()
        self._failed_in_a_row: Counter[str] = Counter()
        unfinished = set(window.unfinished)
        builds = self.in_parallel(_read, self._listing(window), only=lambda item: isinstance(item, Listed))
        steps = (step for batch in _batches(builds) for step in self._steps(batch))
        for step in self.in_parallel(self._downloaded, steps, only=lambda step: isinstance(step, _Download)):
            if isinstance(step, _Seen):
                (unfinished.add if step.is_unfinished else unfinished.discard)(step.key)
                yield from self._unreachable("build", step.error, was_tried_before=step.key in window.unfinished)
            elif isinstance(step, _Download):
                yield from self._results(step, unfinished)
            elif isinstance(step, Checkpoint):
                yield dataclasses.replace(step, unfinished=tuple(unfinished))
            else:
                yield step

    def _listing(self, window: Window) -> Iterator[Listed | Checkpoint | Gap]:
        revisited = set(window.unfinished)
        yield from (Listed(key, partial(self.revisit, key)) for key in window.unfinished)
        yield from (item for item in self.builds(window) if not (isinstance(item, Listed) and item.key in revisited))

    def _steps(self, batch: Sequence[Build | _Step]) -> Iterator[_Step]:
        wanted = [job.document for item in batch if isinstance(item, Build) for job in item.jobs if self._wants(job)]
        busy = set(self._on_their_way)
        stored = self.context.stored(wanted[0].origin, [document.external_id for document in wanted]) if wanted else {}
        for item in batch:
            if isinstance(item, Build):
                yield from self._steps_of(item, stored, busy)
            else:
                yield item

    def _steps_of(self, build: Build, stored: Mapping[str, LogStatus], busy: set[str]) -> Iterator[_Step]:
        is_stuck = not build.is_finished and self.client.started_at - build.changed_at > _BUILD_MAY_END_WITHIN
        if is_stuck:
            yield Gap("never_finished", f"{self.settings.name}: build {build.key} has not finished; giving up on it")
        # Listed twice in one pull: whether its logs arrive is not known yet.
        is_busy = any(job.document.external_id in busy for job in build.jobs)
        yield _Seen(build.key, is_busy or not (build.is_finished or is_stuck))
        for job in build.jobs:
            document, job_id = job.document, job.document.external_id
            if not admits(self.settings.jobs, document.job_name) or job_id in busy or stored.get(job_id) in _FINAL:
                continue
            if self._wants(job):
                busy.add(job_id)
                self._on_their_way.add(job_id)
                yield _Download(build.key, job, job_id in stored)
            else:
                unread: LogStatus = "missing" if document.conclusion in FAILED_CONCLUSIONS else "not_wanted"
                yield dataclasses.replace(document, log_status=document.log_status or unread)

    def _wants(self, job: Job) -> bool:
        document = job.document
        if job.log_path is None or document.conclusion != "success":
            return job.log_path is not None and document.conclusion in FAILED_CONCLUSIONS
        # By a digest, so that every pull picks the same jobs.
        return int(digest(document.external_id, length=8), 16) < self.settings.passing_logs * 16**8

    def _downloaded(self, step: _Step) -> _Step:
        assert isinstance(step, _Download) and step.job.log_path
        limits = self.context.limits
        most = max(min(_LONGEST_DOWNLOAD, limits.archive_bytes), limits.log_bytes)
        try:
            step.reply = self.client.get(step.job.log_path, allow=(404, 410), headers=self.LOG_HEADERS, max_bytes=most)
        except HttpError as error:
            if not error.may_pass:
                raise
            step.error = error
            return step
        if step.reply.ok and step.reply.is_html and "html" in step.reply.headers.get("Content-Type", ""):
            raise SourceError(f"{step.reply.place} gave a web page in place of a log: {self.client.token_advice()}")
        self._add_tests(step)
        return step

    def _add_tests(self, download: _Download) -> None:
        try:
            download.cases = download.job.failed_tests() if self.report_patterns() else []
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
        if download.cases:
            log = (log.removesuffix("\n") + "\n" if log else "") + junit.as_xml(download.cases)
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


def once(fetch: Callable[[], Value]) -> Callable[[], Value]:
    """Fetches when first called, for all threads."""
    lock, cached = threading.Lock(), cache(fetch)

    def value() -> Value:
        with lock:
            return cached()

    return value


def optional_time(value: Any) -> datetime | None:
    return dates.parse_time(value) if value else None


def seconds_between(start: datetime | None, end: datetime | None) -> float | None:
    return max((end - start).total_seconds(), 0.0) if start and end else None


def _end_of(document: Document) -> datetime:
    return (document.created_at or dates.now()) + timedelta(seconds=document.duration_s or 0)


def _read(item: Listed | Checkpoint | Gap) -> Build | _Step:
    assert isinstance(item, Listed)
    try:
        return item.read() or _Seen(item.key, is_unfinished=False)
    except HttpError as error:
        if not error.may_pass:
            raise
        return _Seen(item.key, is_unfinished=True, error=error)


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
