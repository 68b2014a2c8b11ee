"""What a source is. Sources yield documents and never touch the lake."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from mining.errors import SourceError
from mining.progress import Progress
from mining.records import Document, Limits, LogStatus
from mining.sources.budget import Budget
from mining.sources.settings import SourceSettings


class Paused(SourceError):
    """The service asks for a longer wait than is allowed. The next pull goes on from the last checkpoint."""


class OutOfTime(Paused):
    """The task's own deadline has come. That is nobody's fault."""

    def __init__(self) -> None:
        super().__init__("its time is up, so that the other sources can be mined")


@dataclass(frozen=True)
class Window:
    """Pull what changed from `since` (included) to `until` (excluded). None is no bound."""

    since: datetime | None = None
    until: datetime | None = None
    # The `state` of the checkpoints up to `since`, later keys winning. It may be lost, so it can only save work.
    resume: Mapping[str, Any] = field(default_factory=dict)
    # Set where earlier pulls have stored what lies between this time and `since`, and this one looks for late changes.
    catch_up_from: datetime | None = None
    # The spans after `catch_up_from` that they have not come to yet.
    holes: tuple[tuple[datetime, datetime], ...] = ()
    # What the checkpoints of earlier pulls left unfinished. It is never lost.
    unfinished: tuple[str, ...] = ()
    # The `read_ahead` of earlier pulls that stopped inside this window.
    read_ahead: frozenset[str] = frozenset()

    def ends_after(self, moment: datetime) -> bool:
        return self.until is None or moment < self.until


@dataclass(frozen=True)
class Checkpoint:
    """Everything in the window that changed before `through` has been yielded, so a later pull may start there."""

    through: datetime
    state: Mapping[str, Any] = field(default_factory=dict)
    # All that a later pull must ask for again, including what is left of `Window.unfinished`.
    unfinished: tuple[str, ...] = ()
    # Set by a source that reads newest first: what changed before this time is still to come.
    since: datetime | None = None
    # What has been yielded of the time before `since`.
    read_ahead: tuple[str, ...] = ()
    # The hours of pulling that an hour of history takes.
    effort: float | None = None


@dataclass(frozen=True)
class Gap:
    """Something that was skipped, cut or not understood. It is counted by `kind`; an error also fails the pull."""

    kind: str
    message: str
    is_error: bool = False


@dataclass(frozen=True)
class Unchanged:
    """Documents that the source did not read again, because the lake has them as they are."""

    project: str
    count: int


Pulled = Document | Checkpoint | Gap | Unchanged


@dataclass(frozen=True)
class Context:
    """What the pipeline gives a source to work with."""

    limits: Limits = field(default_factory=Limits)
    progress: Progress = field(default_factory=Progress)
    # Given an origin and external ids: the log status of those that are stored. Ask for a page of ids at a time.
    stored: Callable[[str, Sequence[str]], Mapping[str, LogStatus]] = lambda origin, external_ids: {}
    # Given an origin and run ids: those of which the lake has jobs from that time on, and none that is still running.
    stored_runs: Callable[[str, Sequence[str], datetime], Collection[str]] = lambda origin, run_ids, since: ()
    # The external id, project and `file_stamp` of each stored document that came from a file.
    stored_files: Callable[[], Sequence[tuple[str, str, str | None]]] = list
    # The passing jobs of a day whose logs are stored.
    passing_logs: Callable[[date], Sequence[Mapping[str, Any]]] = lambda day: ()
    trunk_branches: Sequence[str] = ()
    budget: Budget = field(default_factory=Budget)


class Source(ABC):
    """One configured source. `pull` raises SourceError when it cannot go on; what it yielded is kept."""

    def __init__(self, settings: SourceSettings, context: Context) -> None:
        self.settings = settings
        self.context = context

    @abstractmethod
    def pull(self, window: Window) -> Iterator[Pulled]: ...
