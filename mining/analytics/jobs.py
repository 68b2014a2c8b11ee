"""How the trunk's jobs stand, and which of them turned red, stayed red or recovered, whether or not a log says why."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from mining.analytics.connection import Database
from mining.analytics.queue import Choice, Selection
from mining.records import Row

# Fewer jobs than this that turned red together are of no interest once they are green again.
MANY_JOBS = 5


class Cause(NamedTuple):
    family_id: str
    title: str
    jobs: int


@dataclass(frozen=True, kw_only=True)
class Break:
    """Jobs that turned red together: at one commit, or on one night where no new commit is named."""

    project: str
    branch: str | None
    began_at: datetime
    # Those that most of its jobs have.
    last_good_commit: str | None
    first_bad_commit: str | None
    compare_url: str | None
    # Rows of `sql/health/changes.sql`. First those that are still red, and of them those that had been green longest.
    jobs: list[Row]

    @property
    def red_jobs(self) -> list[Row]:
        return [job for job in self.jobs if job["is_red"]]

    @property
    def causes(self) -> list[Cause]:
        """The commonest first."""
        counts = Counter((job["family_id"], job["title"]) for job in self.jobs if job["family_id"])
        return [Cause(*family, jobs) for family, jobs in counts.most_common()]

    @property
    def unexplained(self) -> int:
        return sum(not job["family_id"] for job in self.jobs)

    @property
    def is_flaky(self) -> bool:
        """Whether it is only a few jobs that keep changing between red and green anyway."""
        return len(self.jobs) < MANY_JOBS and all(job["was_flaky"] for job in self.jobs)


@dataclass(frozen=True, kw_only=True)
class JobChanges:
    """Jobs whose cause is muted are left out, as are those whose passes are not stored."""

    # Those with the most jobs that are still red come first.
    breaks: list[Break]
    # Red since before the window, or never green; the longest red first.
    staying_red: list[Row]
    # Red when the window began, and green at its end; the longest red first.
    recovered: list[Row]

    @property
    def turned_red(self) -> list[Row]:
        """The jobs of the breaks that are still red."""
        return [job for each in self.breaks for job in each.red_jobs]

    def __bool__(self) -> bool:
        return bool(self.breaks or self.staying_red or self.recovered)


def job_changes(
    database: Database,
    selection: Selection | None = None,
    platform: str | None = None,
    keeps: Callable[[Row], bool] | None = None,
) -> JobChanges:
    """With no `since`, commit or run: the last 7 days of data. Open the database as of `until` for a past window.

    `platform` is a backend, GPU model, architecture or system. A selection of tests selects no job.
    `keeps` chooses among the rows of `sql/health/changes.sql`.
    """
    selection = selection or Selection()
    filters = dataclasses.asdict(selection) | {"platform": platform, "many": MANY_JOBS}
    rows = [] if selection.test else list(filter(keeps, database.rows("health/changes", **filters)))
    earlier = [row for row in rows if not row["turned_red"]]
    return JobChanges(
        breaks=breaks_of(row for row in rows if row["turned_red"]),
        staying_red=[row for row in earlier if row["is_red"]],
        recovered=[row for row in earlier if row["has_recovered"]],
    )


def chosen_job_changes(
    database: Database, selection: Selection, choice: Choice, families: Collection[str] | None = None
) -> JobChanges:
    """Of the jobs that pass a queue's filters. With `families`, only those whose cause is one of them."""

    def is_chosen(job: Row) -> bool:
        return (
            (families is None or job["family_id"] in families)
            and choice.is_owner(job["owner"])
            and not (choice.only_unowned and job["owner"])
            and (choice.with_non_gpu or job["backend"] != "cpu")
        )

    if choice.dimension == "project" and choice.platform:
        return job_changes(database, dataclasses.replace(selection, project=choice.platform), keeps=is_chosen)
    return job_changes(database, selection, choice.platform, keeps=is_chosen)


def breaks_of(spells: Iterable[Row]) -> list[Break]:
    together: dict[int, list[Row]] = {}
    for spell in spells:
        together.setdefault(spell["break"], []).append(spell)
    breaks = map(_break, together.values())
    return sorted(breaks, key=_urgency)


def _urgency(found: Break) -> tuple[bool, bool, int, int, datetime]:
    return not found.red_jobs, found.is_flaky, -len(found.red_jobs), -len(found.jobs), found.began_at


def _break(jobs: list[Row]) -> Break:
    ranges = Counter((job["last_good_commit"], job["first_bad_commit"]) for job in jobs)
    good, bad = commits = ranges.most_common(1)[0][0]
    links = (job["compare_url"] for job in jobs if (job["last_good_commit"], job["first_bad_commit"]) == commits)
    return Break(
        project=jobs[0]["project"],
        branch=jobs[0]["branch"],
        began_at=min(job["began_at"] for job in jobs),
        last_good_commit=good,
        first_bad_commit=bad,
        compare_url=next(filter(None, links), None),
        jobs=sorted(jobs, key=lambda job: (not job["is_red"], job["was_flaky"], -job["passes_before"])),
    )


def job_rows(
    database: Database, selection: Selection, states: Sequence[str] = (), platform: str | None = None
) -> list[Row]:
    """Rows of `internal.noted_jobs` for the selection's project, branch and job; the worst first."""
    return database.rows("health/jobs", states=list(states), platform=platform, **dataclasses.asdict(selection))


def latest_runs(database: Database, rows: Iterable[Row]) -> dict[int, list[Row]]:
    """For each row's `line`, the document_id and created_at of the runs that its `results` are of."""
    found = database.rows("health/latest_runs", lines=[row["line"] for row in rows])
    return {row["line"]: row["latest_runs"] for row in found}


def columns_of(database: Database, view: str) -> list[str]:
    return [column[0] for column in database.execute(f"select * from {view} limit 0").description]


def hardware_of(row: Row) -> str:
    """As exactly as it is known."""
    return str(row["gpu_model"] or row["gpu_arch"] or row["accelerator"] or row["backend"])
