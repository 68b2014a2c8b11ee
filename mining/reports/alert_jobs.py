"""The alert tells of a job's run of failures three times at most: when it begins, when it lasts, and when it ends."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from mining.analytics.jobs import MANY_JOBS, Break, JobChanges, breaks_of
from mining.records import Row

# What was last said of each run of failures, by the id of its first job attempt.
Told = dict[str, Literal["red", "broken"]]

BROKEN_RUNS = 3


@dataclass(frozen=True, kw_only=True)
class JobNews(JobChanges):
    """`staying_red` has only the jobs that have just become broken."""

    # Jobs whose first run has just failed.
    red_from_the_start: list[Row]
    # Jobs that were told of, and are now retired without having passed.
    stopped: list[Row]


def unsaid_changes(spells: list[Row], told: Told, is_covered: Callable[[Row], bool]) -> tuple[JobNews, Told]:
    """Of the rows of `sql/alert/jobs.sql`. A job is covered if an item on its family has told of the same failures."""
    fresh = [row for row in spells if row["is_news"] and not row["is_muted"]]
    breaks = [each for each in _untold_breaks(fresh, told) if not each.is_flaky]
    begun = {_id(row): row for each in breaks for row in each.red_jobs}
    lasting = [
        row for row in fresh if row["is_red"] and _word(row) == "broken" != told.get(_id(row)) and _id(row) not in begun
    ]
    first = [
        row for row in fresh if row["began_red"] and row["is_red"] and _word(row) == "red" and _id(row) not in told
    ]
    known = [row for row in spells if _id(row) in told]
    ended = [row for row in known if not row["is_red"] and not row["is_muted"]]
    changes = JobNews(
        breaks=[each for each in breaks if len(each.jobs) >= MANY_JOBS or not all(map(is_covered, each.red_jobs))],
        red_from_the_start=[row for row in first if not is_covered(row)],
        staying_red=[row for row in lasting if not is_covered(row)],
        recovered=[row for row in ended if row["has_recovered"]],
        stopped=[row for row in ended if row["ended_at"] is None],
    )
    still_red = {_id(row): told[_id(row)] for row in known if row["is_red"]}
    return changes, still_red | {_id(row): _word(row) for row in (*begun.values(), *first, *lasting)}


def _untold_breaks(spells: list[Row], told: Mapping[str, str]) -> list[Break]:
    """A slow job may join a break that was told before. Its other jobs are not counted again."""
    known = {row["break"] for row in spells if _id(row) in told}
    untold = (
        row
        for row in spells
        if row["turned_red"] and _id(row) not in told and (row["is_red"] or row["break"] not in known)
    )
    return [each for each in breaks_of(untold) if each.red_jobs]


def _id(spell: Row) -> str:
    return str(spell["first_document_id"])


def _word(spell: Row) -> Literal["red", "broken"]:
    return "broken" if spell["red_runs"] >= BROKEN_RUNS else "red"
