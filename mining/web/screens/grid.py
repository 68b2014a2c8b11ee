"""Jobs by trunk commit. Under each job, a row for each of its families shows where that began and ended."""

from collections import defaultdict
from typing import NamedTuple

from mining.analytics.connection import Row
from mining.present import charts, phrases
from mining.web.snapshots import Snapshot
from mining.web.visits import Data, Fields, Visit, page_of

_COMMITS = 50
_JOBS = 30
_FAMILY_ROWS, _FEWEST_OF_A_JOB = 40, 4


class Cell(NamedTuple):
    # passed, failed, or retried: it failed, and a later attempt on the same commit passed.
    outcome: str
    # The latest attempt that failed, else the latest.
    document_id: str
    attempts: int


class Mark(NamedTuple):
    document_id: str
    is_primary: bool


def grid_screen(visit: Visit) -> Data:
    return visit.snapshots.read(lambda snapshot: _screen(snapshot, visit.fields))


def _screen(snapshot: Snapshot, fields: Fields) -> Data:
    database, page = snapshot.database, page_of(fields, _JOBS)
    projects = {row["project"]: row["trunk_branches"] for row in snapshot.projects if row["trunk_branches"]}
    project = fields.choice("project", projects) if projects else None
    branches = projects.get(project, [])
    branch = fields.text("branch") if fields.text("branch") in branches else next(iter(branches), None)
    where = {"project": project, "branch": branch, "job": fields.text("job")}
    found = database.rows("web/grid_commits", until=fields.moment("until"), limit=_COMMITS + 1, **where)
    commits, codes = found[:_COMMITS], [row["code"] for row in found[:_COMMITS]]
    where |= {"since": commits[-1]["first_at"] if commits else None, "codes": codes}
    every = [_job(row, len(codes)) for row in database.rows("web/grid_jobs", **where)] if commits else []
    red = sorted((job for job in every if job["failures"]), key=_urgency)
    listed = red + [job for job in every if not job["failures"] and fields.flag("green")]
    jobs = listed[page.offset : page.offset + page.size]
    marks = database.rows("web/grid_marks", keys=[job["job_key"] for job in jobs], **where) if jobs else []
    _add_families(jobs, marks, fields.text("family"))
    return {
        "project": project,
        "branch": branch,
        "commits": commits,
        "older_until": commits[-1]["first_at"] if len(found) > _COMMITS else None,
        "jobs": jobs,
        "total_jobs": len(listed),
        "green_jobs": len(every) - len(red),
        "has_passes": any(cell and cell.outcome != "failed" for job in every for cell in job["cells"]),
        "red_now": sum(job["is_red"] for job in red),
        "_projects": projects,
        "_page": page,
    }


def _job(row: Row, width: int) -> Row:
    cells: list[Cell | None] = [None] * width
    for cell in row.pop("cells"):
        cells[cell["place"]] = Cell(cell["outcome"], cell["document_id"], cell["attempts"])
    outcomes = [cell.outcome for cell in cells if cell]
    failures = sum(outcome != "passed" for outcome in outcomes)
    return row | {
        "name": phrases.job_name(row),
        "is_red": outcomes[0] == "failed",
        "failures": failures,
        "cells": cells,
    }


def _urgency(job: Row) -> tuple[bool, int]:
    """First those whose latest run failed."""
    return not job["is_red"], -job["failures"]


def _add_families(jobs: list[Row], marks: list[Row], chosen: str | None) -> None:
    of_job: dict[str, list[Row]] = defaultdict(list)
    for row in marks:
        of_job[row["job_key"]].append(row)
    colours: dict[str, int] = {}
    for job in jobs:
        ran = [place for place, cell in enumerate(job["cells"]) if cell]
        families = sorted(of_job[job["job_key"]], key=lambda row: _news(row, ran, chosen))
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
