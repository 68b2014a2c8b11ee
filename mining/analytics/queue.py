"""The families of a window or a selection of jobs, ranked on each platform, with the totals that they account for."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import groupby

from mining.analytics.connection import Database
from mining.records import Row

OPEN_STATES = ("new", "returned", "active")
# Platforms that name no GPU come last.
_LAST = {"cpu": 1, "unknown": 2}
# The lists that `red_jobs` gives, each with the field of `Totals` that counts it.
_RED_JOB_COUNTS = {
    "all": "mined_jobs",
    "unexplained": "unexplained_jobs",
    "status_only": "status_only_jobs",
    "unaccounted": "unaccounted_jobs",
}


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which incidents to count. None selects all.

    `job` and `test` are a whole name, else part of one or a pattern with `*`.
    """

    since: datetime | None = None
    until: datetime | None = None
    project: str | None = None
    branch: str | None = None
    commit: str | None = None
    run: str | None = None
    job: str | None = None
    test: str | None = None


@dataclass(frozen=True, kw_only=True)
class Choice:
    """How to rank families, and which of them to list."""

    # backend, gpu_arch, gpu_model, os or project
    dimension: str = "backend"
    # incidents, rate or hours
    measure: str = "incidents"
    # A value of the dimension.
    platform: str | None = None
    only_new: bool = False
    only_active: bool = False
    only_unowned: bool = False
    owner: str | None = None
    with_non_gpu: bool = False

    def takes(self, row: Row) -> bool:
        """Whether the family is asked for, be it a GPU's or not."""
        return (
            not row["is_muted"]
            and (row["is_new"] or not self.only_new)
            and (row["state"] in OPEN_STATES or not self.only_active)
            and not (self.only_unowned and row["owner"])
            and self.concerns(row)
        )

    def concerns(self, row: Row) -> bool:
        """Whether the row is of the platform and the owner, which narrow the totals too."""
        return self.is_owner(row["owner"]) and self.platform in (None, row["platform"])

    def is_owner(self, owner: str | None) -> bool:
        return self.owner is None or _name(owner or "") == _name(self.owner)


@dataclass(frozen=True, kw_only=True)
class Totals:
    finished_jobs: int
    failed_jobs: int
    # Failed jobs that rates leave out, until the passing jobs of their time have been pulled.
    jobs_not_in_rates: int
    mined_jobs: int
    unexplained_jobs: int
    status_only_jobs: int
    # Those with a known cause whose logs count more failures than were found.
    unaccounted_jobs: int
    reports: int
    ungrouped_failures: int

    @property
    def red_job_counts(self) -> dict[str, int]:
        """The length of each list that `red_jobs` gives."""
        return {only: getattr(self, field) for only, field in _RED_JOB_COUNTS.items()}


@dataclass(frozen=True)
class QueueEntry:
    """A family on one platform; or the families of an outbreak there, the highest ranked first."""

    rows: list[Row]
    # A row of the view `outbreaks`, without family_id.
    outbreak: Row | None


@dataclass(frozen=True, kw_only=True)
class Queue:
    """Rows have the columns of the view `ranking`, with platform for backend, and is_muted."""

    selection: Selection
    choice: Choice
    totals: Totals
    # Every family of the selection that the choice concerns, whether or not it is listed.
    all_rows: list[Row]
    outbreaks: dict[str, Row]
    # What the lake holds, if nothing is selected: documents, newest, projects, mined and texts.
    contents: Row | None

    @cached_property
    def rows(self) -> list[Row]:
        """The chosen families."""
        return [row for row in self.all_rows if self.choice.takes(row) and (row["is_gpu"] or self.choice.with_non_gpu)]

    @property
    def platforms(self) -> dict[str, list[QueueEntry]]:
        """The chosen families, with each outbreak folded into one entry."""
        return {platform: folded(rows, self.outbreaks) for platform, rows in by_platform(self.rows).items()}


def queue(database: Database, selection: Selection | None = None, choice: Choice | None = None) -> Queue:
    """States and outbreaks are those at the end of the database's data: open it as of `until` for a past window's."""
    selection, choice = selection or Selection(), choice or Choice()
    rows = list(filter(choice.concerns, ranked_rows(database, selection, choice.dimension, choice.measure)))
    totals = totals_of(database, counting(selection, choice, rows if choice.owner else None))
    is_empty = not (totals.failed_jobs or totals.reports or choice.owner or choice.platform)
    return Queue(
        selection=selection,
        choice=choice,
        totals=totals,
        all_rows=rows,
        outbreaks=outbreaks(database, selection.project),
        contents=database.rows("queue/contents")[0] if is_empty else None,
    )


def counting(selection: Selection, choice: Choice, rows: list[Row] | None, *, with_unexplained: bool = False) -> Row:
    """The parameters of `internal.selected_failures` for the jobs and reports of these families; None is all."""
    shown = None if rows is None else _keys(rows)
    narrowing = {"dimension": choice.dimension, "platform": choice.platform, "shown": shown, "runner": None}
    return dataclasses.asdict(selection) | narrowing | {"with_unexplained": with_unexplained}


def totals_of(database: Database, counted: Row) -> Totals:
    return Totals(**database.rows("queue/totals", **counted)[0])


def red_jobs(database: Database, counted: Row, only: str, limit: int, offset: int = 0) -> list[Row]:
    """The jobs that `totals_of` counts, the latest first. `only` is a key of `Totals.red_job_counts`."""
    return database.rows("queue/red_jobs", only=only, limit=limit, offset=offset, **counted)


def ranked_rows(
    database: Database, selection: Selection, dimension: str = "backend", measure: str = "incidents"
) -> list[Row]:
    """Every family of the selection on each platform, by platform and rank; muted ones too."""
    if (selection, dimension, measure) == (Selection(), "backend", "incidents"):
        return database.rows("queue/all_time")
    return database.rows("queue/families", dimension=dimension, measure=measure, **dataclasses.asdict(selection))


def outbreaks(database: Database, project: str | None = None) -> dict[str, Row]:
    return {row["outbreak_id"]: row for row in database.rows("queue/outbreaks", project=project)}


def kinds(database: Database, found: Queue, kind: str) -> list[Row]:
    """The chosen families rolled up by `error_code` or `category`, which each row has as its `name`."""
    return database.rows(
        "queue/kinds",
        kind=kind,
        dimension=found.choice.dimension,
        measure=found.choice.measure,
        shown=_keys(found.rows),
        **dataclasses.asdict(found.selection),
    )


def by_platform(rows: list[Row]) -> dict[str, list[Row]]:
    """Ranked rows under their platforms, the one with the most incidents first."""
    groups = {platform: list(group) for platform, group in groupby(rows, lambda row: row["platform"])}
    order = sorted(groups, key=lambda name: (_LAST.get(name, 0), -sum(row["incidents"] for row in groups[name])))
    return {platform: groups[platform] for platform in order}


def folded(rows: Iterable[Row], known: dict[str, Row]) -> list[QueueEntry]:
    """One platform's rows, with each outbreak folded into one entry, in the same order."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(entry_id(row), []).append(row)
    return [QueueEntry(group, known.get(key) if len(group) > 1 else None) for key, group in groups.items()]


def entry_id(row: Row) -> str:
    """The same for all families of an outbreak."""
    return str(row["outbreak_id"] or row["family_id"])


def _keys(rows: list[Row]) -> list[str]:
    return [f"{row['family_id']} {row['platform']}" for row in rows]


def _name(owner: str) -> str:
    return owner.strip().removeprefix("@").casefold()
