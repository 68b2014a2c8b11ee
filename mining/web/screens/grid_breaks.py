"""What changed at each commit of the grid where jobs turned red, or a family began."""

from collections import defaultdict
from typing import NamedTuple

from mining.analytics.connection import Database
from mining.analytics.jobs import MANY_JOBS, Break, breaks_of
from mining.present import health, phrases
from mining.present.sections import Sentence
from mining.records import Row


class Beginning(NamedTuple):
    family_id: str
    title: str
    came_back: bool
    jobs: list[str]
    # Its own last good commit may be older than the job's.
    commits: str
    compare_url: str | None


class Change(NamedTuple):
    place: int
    headings: list[str]
    facts: list[Sentence]
    families: list[Beginning]
    # What the logs on the two sides show of the image, the driver and the packages.
    differences: list[str]


def changes_on(database: Database, where: Row, jobs: list[Row]) -> list[Change]:
    """The latest first. `where` are the parameters of the grid's statements, and `jobs` its rows."""
    spells, onsets = defaultdict(list), defaultdict(list)
    cells = {job["job"]: job["cells"] for job in jobs}
    for row in database.rows("web/grid_spells", **where):
        before = next(filter(None, cells.get(row["job"], [])[row["place"] + 1 :]), None)
        # The commit before may have passed on one machine and failed on another.
        if not (before and before.outcome == "failed"):
            spells[row["place"]].append(row)
    names = set(map(phrases.job_name, jobs))
    for row in database.rows("web/grid_onsets", **where):
        if phrases.job_name(row) in names:
            onsets[row["place"]].append(row)
    changes = []
    for place in sorted({*spells, *onsets}):
        breaks = breaks_of(job for each in breaks_of(spells[place]) for job in _telling(each, onsets[place]))
        if breaks or onsets[place]:
            changes.append(_change(place, breaks, onsets[place]))
    return changes


def _telling(found: Break, onsets: list[Row]) -> list[Row]:
    """A few jobs that failed once, or that keep changing anyway, say nothing about the commit."""
    if len(found.jobs) >= MANY_JOBS:
        return found.jobs
    begun = {row["family_id"] for row in onsets}
    return [
        job
        for job in found.jobs
        if job["family_id"] in begun or (not job["was_flaky"] and (job["is_red"] or job["red_runs"] > 1))
    ]


def _change(place: int, breaks: list[Break], onsets: list[Row]) -> Change:
    families: dict[tuple[str, str], Beginning] = {}
    for row in onsets:
        family_id, commits = row["family_id"], phrases.commit_range(row)
        beginning = Beginning(family_id, row["title"], bool(row["came_back"]), [], commits, row["compare_url"])
        families.setdefault((family_id, commits), beginning).jobs.append(phrases.job_name(row))
    return Change(
        place=place,
        headings=[health.break_title(each) for each in breaks],
        facts=[fact for each in breaks for fact in health.break_facts(each)],
        families=list(families.values()),
        differences=list(dict.fromkeys(change for row in onsets for change in phrases.changes(row))),
    )
