"""What `top` says of jobs: the lines above its table, and the lists behind their counts."""

import dataclasses

from mining.analytics.connection import Database
from mining.analytics.jobs import chosen_job_changes
from mining.analytics.queue import Choice, Queue, Selection, counting, red_jobs, totals_of
from mining.cli.output import print_columns, warn
from mining.present import health, queue_notes
from mining.records import Row
from mining.text.figures import joined

# The choices of `--list`, each with the name that `red_jobs` knows it by.
LISTS = {"failed": "all", "unexplained": "unexplained", "no-reason": "status_only", "partly-explained": "unaccounted"}
_COLUMNS = "created_at project workflow job_name shard backend family_id unaccounted external_id document_id"
_TABLE_LIMIT = 50
_BREAKS_NAMED = 2


def opening(database: Database, found: Queue) -> list[str]:
    """The headline, how the trunk's jobs stand, and the way to the jobs that are not fully explained."""
    if _chooses_by_state(found):
        found = dataclasses.replace(found, totals=totals_of(database, _counted(found)), all_rows=_chosen(found))
    selection, choice = found.selection, found.choice
    # A job with no cause is neither new nor active. As in the headline's totals, CPU jobs count.
    families = {row["family_id"] for row in found.all_rows} if choice.only_new or choice.only_active else None
    changes = chosen_job_changes(database, selection, dataclasses.replace(choice, with_non_gpu=True), families)
    lines = [queue_notes.headline(found)]
    if standing := health.changes(changes):
        is_bounded = selection.since or selection.commit or selection.run
        lines.append(joined(not is_bounded and "In the last 7 days:", standing.in_terminal, between=" "))
    for each in list(filter(health.is_worth_a_line, changes.breaks))[:_BREAKS_NAMED]:
        said = (f"{health.break_title(each)}.", health.break_range(each), health.break_progress(each))
        lines.append(joined(*said, between=" "))
    unclear = [name for name, only in LISTS.items() if only != "all" and found.totals.red_job_counts[only]]
    if unclear:
        is_plain = (selection, choice) == (Selection(), Choice())
        first = f"run `failmine top --list {unclear[0]}`" if is_plain else f"add `--list {unclear[0]}`"
        others = (f"`--list {name}`" for name in unclear[1:])
        lines.append(f"To list the jobs that are not fully explained, {joined(first, *others, between=' or ')}.")
    return lines


def print_list(database: Database, found: Queue, name: str, limit: int | None, output_format: str) -> None:
    """The latest first."""
    only, counted = LISTS[name], _counted(found)
    total = totals_of(database, counted).red_job_counts[only]
    most = (_TABLE_LIMIT if limit is None and output_format == "table" else limit) or total
    rows = red_jobs(database, counted, only, most)
    columns = [key for key in _COLUMNS.split() if output_format != "table" or any(row[key] for row in rows)]
    if rows or output_format != "table":
        print_columns(columns, rows, output_format)
    if not rows:
        warn("There are no such jobs.")
    elif total > len(rows):
        warn(f"These are the latest {len(rows):,} of {total:,}. `--limit 0` lists all.")


def _chooses_by_state(found: Queue) -> bool:
    return found.choice.only_new or found.choice.only_active or found.choice.only_unowned


def _chosen(found: Queue) -> list[Row]:
    return list(filter(found.choice.takes, found.all_rows))


def _counted(found: Queue) -> Row:
    rows = _chosen(found) if _chooses_by_state(found) else found.all_rows if found.choice.owner else None
    return counting(found.selection, found.choice, rows)
