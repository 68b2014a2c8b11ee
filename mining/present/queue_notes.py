"""A queue's headline, and what it leaves out or cannot tell."""

import difflib
from collections.abc import Iterator

from mining.analytics.connection import Row
from mining.analytics.queue import Queue, Selection, problem_id
from mining.present import phrases
from mining.text.figures import counted, joined, minute

_CHOICES_SHOWN = 5


def headline(found: Queue) -> str:
    """It accounts for the whole selection, whichever families are listed. An outbreak counts once."""
    totals, rows = found.totals, [row for row in found.all_rows if not row["is_muted"]]
    size = f"{problem_count(rows)}, {len({problem_id(row) for row in rows if row['is_new']}):,} new"
    reports = counted(totals.reports, "report")
    if totals.reports and not totals.failed_jobs:
        return f"{reports}: {size}"
    unclear = totals.status_only_jobs and f"{totals.status_only_jobs:,} with only a status line"
    shares = joined(size, f"{totals.unexplained_jobs:,} unexplained", unclear)
    jobs = f"{counted(totals.failed_jobs, 'failed job')}: {shares}"
    return f"{jobs}; with {reports}" if totals.reports else jobs


def problem_count(rows: list[Row]) -> str:
    """In families, unless some of them are one outbreak."""
    problems = len({problem_id(row) for row in rows})
    return counted(problems, "problem") if problems < len(_ids(rows)) else _families(problems)


def notes(found: Queue) -> list[str]:
    empty = [_why_empty(found, found.contents)] if found.contents else []
    return [*empty, *_hidden(found), *_caveats(found, found.rows)]


def ran_on_one_platform(rows: list[Row]) -> bool:
    """Then the notes say so once, and no row needs a mark."""
    return {row["scope"] for row in rows} - {None} == {"never_ran_elsewhere"}


def _ids(rows: list[Row]) -> set[str]:
    return {row["family_id"] for row in rows}


def _families(number: int, kind: str = "") -> str:
    return counted(number, f"{kind} family".strip(), f"{kind} families".strip())


def _hidden(found: Queue) -> Iterator[str]:
    choice, rows = found.choice, found.rows
    wanted = [row for row in found.all_rows if choice.takes(row)]
    if others := len(_ids(wanted) - _ids(rows)):
        start = "Not shown:" if rows else "No GPU families here, but"
        yield f"{start} {_families(others)} with no GPU error or GPU job. See `failmine top --all`."
    if muted := len(_ids([row for row in found.all_rows if row["is_muted"]])):
        yield f"Hidden: {_families(muted, 'muted')}. See `failmine sql muted`."
    asked = joined(
        choice.only_new and "new",
        choice.only_active and "active",
        choice.only_unowned and "unowned",
        choice.owner and f"owned by {choice.owner}",
        between=" and ",
    )
    if asked and found.all_rows and not wanted:
        yield f"No family is {asked}."


def _caveats(found: Queue, rows: list[Row]) -> Iterator[str]:
    totals, measure = found.totals, found.choice.measure
    if (unmined := totals.failed_jobs - totals.mined_jobs) > 0:
        yield f"Not mined yet: {counted(unmined, 'failed job')}. Run `failmine mine`."
    elif totals.ungrouped_failures:
        yield f"Not in a family yet: {counted(totals.ungrouped_failures, 'failure')}. Run `failmine mine`."
    if rows and totals.picked_jobs:
        yield f"In no rate or trend: {counted(totals.picked_jobs, 'job')} from a time whose {phrases.PASSES_TO_COME}."
    elif rows and all(row["rate"] is None for row in rows):
        yield phrases.no_rates(has_jobs=totals.failed_jobs > 0) + " Ranked by incidents instead." * (measure == "rate")
    if ran_on_one_platform(rows):
        yield "No job ran on another platform, so nothing says that these families are specific to theirs."
    if rows and measure == "hours" and all(row["hours_lost"] is None for row in rows):
        yield "No hours: no failed job has a duration. Ranked by incidents instead."


def _why_empty(found: Queue, lake: Row) -> str:
    selection = found.selection
    if not lake["documents"]:
        return "The lake has nothing from before that time." if selection.until else phrases.EMPTY_LAKE
    if lake["texts"] and not lake["mined"]:
        return "Nothing is mined yet. Run `failmine mine`."
    if selection.project and selection.project.lower() not in map(str.lower, lake["projects"]):
        nearest = difflib.get_close_matches(selection.project, lake["projects"], n=_CHOICES_SHOWN, cutoff=0)
        return f"No project is named {selection.project}. The nearest: {', '.join(nearest)}."
    if found.totals.finished_jobs:
        failed = f"a test that matches {selection.test}" if selection.test else ""
        return (
            joined(f"{counted(found.totals.finished_jobs, 'job')} finished, and none failed", failed, between=" ") + "."
        )
    newest = f" The newest document is from {minute(lake['newest'])} UTC." if lake["newest"] else ""
    nothing = "No failure was found" if selection == Selection() else "No finished job or report of a failure matches"
    return f"{nothing}.{newest} `failmine status` shows what the lake holds."
