"""A queue's headline, and what it leaves out or cannot tell."""

import difflib
from collections import Counter
from collections.abc import Iterator

from mining.analytics.queue import Queue, Selection, entry_id
from mining.present import gaps, phrases
from mining.present.sections import Sentence
from mining.records import Row
from mining.text.figures import counted, joined, minute

_CHOICES_SHOWN = 5


def headline(found: Queue, *, is_brief: bool = False) -> str:
    """It accounts for every job within the filters, whether or not its family is listed. An outbreak counts once."""
    totals, rows = found.totals, [row for row in found.all_rows if not row["is_muted"]]
    groups = f"{size(rows)}, {len({entry_id(row) for row in rows if row['is_new']}):,} new"
    reports = counted(totals.reports, "report")
    if totals.reports and not totals.failed_jobs:
        return f"{reports}: {groups}"
    unclear = totals.status_only_jobs and f"{totals.status_only_jobs:,} whose {phrases.STATUS_ONLY}"
    partly = totals.unaccounted_jobs and f"{totals.unaccounted_jobs:,} only partly explained"
    doubts = () if is_brief else (unclear, partly)
    size_of_all = joined(counted(totals.failed_jobs, "failed job"), totals.reports and reports, between=" and ")
    return f"{size_of_all}: {joined(groups, f'{totals.unexplained_jobs:,} unexplained', *doubts)}"


def size(rows: list[Row]) -> str:
    """As "3 families and 1 outbreak". The families of an outbreak are not counted again."""
    members = Counter(group for group, _ in {(entry_id(row), row["family_id"]) for row in rows})
    outbreaks = sum(count > 1 for count in members.values())
    alone = len(members) - outbreaks
    return joined(
        (alone or not outbreaks) and phrases.families(alone),
        outbreaks and counted(outbreaks, "outbreak"),
        between=" and ",
    )


def notes(found: Queue) -> list[str]:
    """For a page, which has links in place of hints."""
    return [note.text for note in hinted_notes(found)]


def hinted_notes(found: Queue) -> list[Sentence]:
    empty = [_why_empty(found, found.contents)] if found.contents else []
    return [*map(Sentence, empty), *_hidden(found), *map(Sentence, _caveats(found, found.rows))]


def ran_on_one_platform(rows: list[Row]) -> bool:
    """Then the notes say so once, and no row needs a mark."""
    return {row["scope"] for row in rows} - {None} == {"never_ran_elsewhere"}


def _ids(rows: list[Row]) -> set[str]:
    return {row["family_id"] for row in rows}


def _hidden(found: Queue) -> Iterator[Sentence]:
    choice, rows = found.choice, found.rows
    wanted = [row for row in found.all_rows if choice.takes(row)]
    if others := len(_ids(wanted) - _ids(rows)):
        yield Sentence(
            f"Not shown: {phrases.families(others)} unrelated to a GPU.", "`failmine top --all` lists every family."
        )
    if muted := len(_ids([row for row in found.all_rows if row["is_muted"]])):
        yield Sentence(f"Not shown: {phrases.families(muted, 'muted')}.", "`failmine sql muted` lists them.")
    asked = joined(
        choice.only_new and "new",
        choice.only_active and "active",
        choice.only_unowned and "unowned",
        choice.owner and f"owned by {choice.owner}",
        between=" and ",
    )
    if asked and not found.contents and not wanted:
        yield Sentence(f"No family is {asked}.")


def _caveats(found: Queue, rows: list[Row]) -> Iterator[str]:
    totals, measure = found.totals, found.choice.measure
    if (unmined := totals.failed_jobs - totals.mined_jobs) > 0:
        yield f"Not mined yet: {counted(unmined, 'failed job')}. Run `failmine mine`."
    elif totals.ungrouped_failures:
        yield f"Not in a family yet: {counted(totals.ungrouped_failures, 'failure')}. Run `failmine mine`."
    if rows and totals.jobs_not_in_rates:
        jobs = counted(totals.jobs_not_in_rates, "job")
        yield f"Rates and trends leave out {jobs} until the passing jobs of that time have been pulled."
    elif rows and all(row["rate"] is None for row in rows):
        why = gaps.why("no_passes") if totals.failed_jobs else "only jobs have them, and these are reports"
        yield f"There are no rates: {why}." + " Ranked by incidents instead." * (measure == "rate")
    if ran_on_one_platform(rows):
        yield "No job ran on another platform, so these families may not be specific to this one."
    if rows and measure == "hours" and all(row["hours_lost"] is None for row in rows):
        yield "There are no hours: no failed job has a duration. Ranked by incidents instead."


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
