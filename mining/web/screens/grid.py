"""Jobs by trunk commit. Under each job, a row for each of its families shows where that began and ended."""

from collections import Counter, defaultdict
from typing import NamedTuple

from mining.analytics.connection import Database
from mining.analytics.ids import resolve_family
from mining.present import charts, phrases
from mining.records import Row
from mining.web.screens.grid_breaks import changes_on
from mining.web.snapshots import Snapshot
from mining.web.visits import Data, Fields, Visit, page_of, spelled_as

_COMMITS = 50
_COMMITS_AFTER_A_FAMILY = 5
_JOBS = 30
_FAMILY_ROWS, _FEWEST_OF_A_JOB = 40, 4


class Cell(NamedTuple):
    # passed, failed, or retried: it failed, and passed on a retry.
    outcome: str
    # The latest attempt that failed, else the latest.
    document_id: str
    attempts: int
    failures: int


class Mark(NamedTuple):
    document_id: str
    is_primary: bool


def grid_screen(visit: Visit) -> Data:
    return visit.snapshots.read(lambda snapshot: _screen(snapshot, visit.fields))


def _screen(snapshot: Snapshot, fields: Fields) -> Data:
    database, page = snapshot.database, page_of(fields, _JOBS)
    projects = {row["project"]: row["trunk_branches"] for row in snapshot.projects if row["trunk_branches"]}
    where = _where(database, fields, projects)
    opening = {"commit": fields.text("commit"), "until": fields.moment("until"), "margin": _COMMITS_AFTER_A_FAMILY}
    commits = database.rows("web/grid_commits", limit=_COMMITS, **opening, **where)
    every = []
    if commits:
        where |= {"codes": [row["code"] for row in commits], "since": commits[-1]["first_at"]}
        where |= {"through": max(row["last_at"] for row in commits), "is_latest": not commits[0]["newer_code"]}
        every = _told_apart([_job(row, len(commits)) for row in database.rows("web/grid_jobs", **where)])
    has_passes = any(cell and cell.failures < cell.attempts for job in every for cell in job["cells"])
    red = sorted((job for job in every if job["failures"]), key=_urgency if has_passes else _recency)
    listed = red + [job for job in every if not job["failures"] and (fields.flag("green") or where["family"])]
    jobs = listed[page.offset : page.offset + page.size]
    marks = database.rows("web/grid_marks", jobs=[job["job"] for job in jobs], **where) if jobs else []
    _add_families(jobs, marks, where["family"])
    return {
        **{name: where[name] for name in ("project", "branch", "family")},
        "commits": commits,
        "jobs": jobs,
        "changes": changes_on(database, where, red) if red else [],
        "total_jobs": len(listed),
        "green_jobs": len(every) - len(red),
        "has_passes": has_passes,
        "red_now": sum(job["is_red"] for job in red),
        "_title": next((row["title"] for row in marks if row["family_id"] == where["family"]), "Grid"),
        "_projects": projects,
        "_page": page,
    }


def _where(database: Database, fields: Fields, projects: dict[str, list[str]]) -> Row:
    """With a family, the grid opens on the branch and near the commit where it last failed."""
    typed, job = fields.text("family"), fields.text("job")
    family = typed and resolve_family(database, typed)
    project = fields.choice("project", projects) if projects and fields.text("project") else None
    seen = database.rows("web/grid_family", family=family, project=project, job=job) if family else []
    project = project or next(iter([row["project"] for row in seen] or projects), None)
    codes = {row["branch"]: row["code"] for row in seen if row["project"] == project}
    branches = [*codes, *projects.get(project or "", [])]
    wanted = spelled_as(fields.text("branch") or "", branches)
    branch = wanted if wanted and wanted in branches else next(iter(branches), None)
    return {"project": project, "branch": branch, "job": job, "family": family, "near": codes.get(branch)}


def _job(row: Row, width: int) -> Row:
    cells: list[Cell | None] = [None] * width
    for cell in row.pop("cells"):
        place = cell.pop("place")
        cells[place] = Cell(**cell)
    outcomes = [cell.outcome for cell in cells if cell]
    failures = sum(outcome != "passed" for outcome in outcomes)
    return row | {
        "name": phrases.job_name(row),
        "is_red": outcomes[0] == "failed" and not row["is_retired"],
        "failures": failures,
        "cells": cells,
    }


def _told_apart(jobs: list[Row]) -> list[Row]:
    """Jobs of one name differ in their runners' labels."""
    names = Counter(job["name"] for job in jobs)
    return [
        job | {"labels": job["runner_labels"] if names[job["name"]] > 1 or not job["name"] else None} for job in jobs
    ]


def _urgency(job: Row) -> tuple[bool, int]:
    """First those whose latest run failed."""
    return not job["is_red"], -job["failures"]


def _recency(job: Row) -> tuple[int, int]:
    """With no passes stored, every job's latest run is a failure, however old."""
    return next(place for place, cell in enumerate(job["cells"]) if cell), -job["failures"]


def _add_families(jobs: list[Row], marks: list[Row], chosen: str | None) -> None:
    of_job: dict[str, list[Row]] = defaultdict(list)
    for row in marks:
        of_job[row["job"]].append(row)
    colours: dict[str, int] = {}
    for job in jobs:
        ran = [place for place, cell in enumerate(job["cells"]) if cell]
        families = sorted(of_job[job["job"]], key=lambda row: _news(row, ran, chosen))
        shown = families[: max(_FAMILY_ROWS // len(jobs), _FEWEST_OF_A_JOB)]
        job["other_families"] = len(families) - len(shown)
        job["families"] = [
            {
                "family_id": row["family_id"],
                "title": row["title"],
                "colour": colours.setdefault(row["family_id"], len(colours) % charts.COLOURS),
                "marks": {mark["place"]: Mark(mark["document_id"], mark["is_primary"]) for mark in row["marks"]},
            }
            for row in shown
        ]


def _news(family: Row, ran: list[int], chosen: str | None) -> tuple[bool, bool, int, int, str]:
    """First what fails now, then what best explains the most jobs."""
    places = {mark["place"] for mark in family["marks"]}
    explained = sum(mark["is_primary"] for mark in family["marks"])
    return family["family_id"] != chosen, ran[0] not in places, -explained, -len(places), family["family_id"]
