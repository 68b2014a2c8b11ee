"""What a CI connector tells the shared pull: the builds that a service lists, and their jobs."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, TypeVar

from mining.records import Document
from mining.sources.base import Gap
from mining.sources.ci import junit

Value = TypeVar("Value")


@dataclass(frozen=True)
class Job:
    """An attempt. Its document has no conclusion until it has ended. `log_path` is None for one that never ran."""

    document: Document
    log_path: str | None
    # Fetches the cases of its test reports.
    test_cases: Callable[[], list[junit.Case]] = list
    # Why the service ended it, where the log does not say. It is added to the log as a line.
    last_words: str | None = None
    # What else the source's `jobs` may call it.
    other_name: str | None = None


@dataclass(frozen=True)
class Build:
    """A run, pipeline or build. `key` is what `revisit` needs."""

    key: str
    jobs: Sequence[Job]
    is_finished: bool
    changed_at: datetime
    gaps: Sequence[Gap] = ()
    # The external id that it has as one job. Where the lake holds that, its parts would count it twice.
    whole_id: str | None = None
    # Stands for the jobs that the service does not list yet, or for a failure of the build that no job has.
    stand_in: Document | None = None
    # It counts as finished because it is listed again when it goes on, but it waits at a gate with jobs still to run.
    is_blocked: bool = False
    # The ids of the runs that it started, and of theirs. Their jobs are among `jobs`.
    child_runs: tuple[str, ...] = ()

    def children_row(self) -> Document | None:
        """Stores `child_runs`. The jobs cannot: a child that is read by itself does not name its parent."""
        if not (self.stand_in and self.child_runs):
            return None
        return replace(
            self.stand_in,
            external_id=f"{self.stand_in.external_id}-children",
            child_runs=self.child_runs,
            conclusion="skipped",
            changed_paths=(),
            log_status="not_wanted",
        )


class Unread(NamedTuple):
    """`read` runs in a thread, and gives None if the build is gone."""

    key: str
    read: Callable[[], Build | None]


class Listed(NamedTuple):
    """A build, with what its row in a list shows."""

    build: Unread
    # The time that the list is sorted by.
    at: datetime
    # Changes whenever the build does.
    version: str
    # Whether any of its jobs may have failed.
    is_suspect: bool
    # None for a pull request.
    branch: str | None


class Remember(NamedTuple):
    """Goes into the state that the next pull gets, once all before it is stored."""

    state: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """One run, or the runs of one commit, or those of a pull request's latest commit."""

    run: str | None = None
    commit: str | None = None
    pull_request: int | None = None


def once(fetch: Callable[[], Value]) -> Callable[[], Value]:
    """Fetches when first called, for all threads."""
    lock, cached = threading.Lock(), cache(fetch)

    def value() -> Value:
        with lock:
            return cached()

    return value


def seconds_between(start: datetime | None, end: datetime | None) -> float | None:
    return max((end - start).total_seconds(), 0.0) if start and end else None
