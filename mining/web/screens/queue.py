"""The queue: how many families the red jobs are, and which of them need someone."""

import dataclasses
from datetime import datetime, timedelta

from mining.analytics import health
from mining.analytics.connection import Database
from mining.analytics.jobs import chosen_job_changes
from mining.analytics.queue import Queue, QueueEntry, by_platform, entry_id, folded, queue, totals_of
from mining.present import charts, queue_notes
from mining.present import health as health_words
from mining.records import Row
from mining.web.filters import TABS, Filters, filters_of
from mining.web.snapshots import Snapshot
from mining.web.visits import Data, Fields, Page, Visit, Window, page_of

_ROWS, _FEWEST_OF_A_PLATFORM = 100, 12
_MEMBERS_SHOWN = 30
_TREND_PERIODS = 30


def queue_screen(visit: Visit) -> Data:
    """A past window is shown as it stood at its end."""
    return visit.snapshots.read(lambda snapshot: _screen(snapshot, visit.fields), as_of=visit.fields.moment("until"))


def _screen(snapshot: Snapshot, fields: Fields) -> Data:
    database, filters = snapshot.database, filters_of(snapshot, fields)
    found = queue(database, filters.selection, filters.choice)
    tabs = filters.by_tab(found.all_rows)
    rows = tabs[filters.tab]
    groups = by_platform(rows)
    size = _ROWS if filters.choice.platform else max(_ROWS // 2 // (len(groups) or 1), _FEWEST_OF_A_PLATFORM)
    page = page_of(fields, size)
    notes = {row["family_id"]: row["notes"] for row in database.rows("web/notes")}
    platforms = [_platform(name, own, found, filters, page, notes) for name, own in groups.items()]
    counted = _as_listed(database, found, filters, rows)
    return filters.for_page(snapshot) | {
        "headline": queue_notes.headline(counted),
        "_heading": queue_notes.headline(counted, is_brief=True),
        "notes": queue_notes.notes(found if filters.tab == "all" else counted),
        "totals": counted.totals,
        "job_changes": _trunk_panel(database, filters, rows),
        "stale_sources": health.stale_sources(database),
        "tabs": {tab: len(set(map(entry_id, own))) for tab, own in tabs.items()},
        "platforms": platforms,
        "trend_periods": _add_trends(database, found, filters.window, platforms),
        "_page": page,
        "_marks_scope": not queue_notes.ran_on_one_platform(found.rows),
    }


def _as_listed(database: Database, found: Queue, filters: Filters, rows: list[Row]) -> Queue:
    """With only the listed families, and the jobs that they account for."""
    if not filters.needs_rows:
        return found
    totals = totals_of(database, filters.counted(found.all_rows))
    return dataclasses.replace(found, totals=totals, all_rows=[row | {"is_muted": False} for row in rows])


def _trunk_panel(database: Database, filters: Filters, rows: list[Row]) -> Row | None:
    """The trunk's jobs that turned red, stayed red or recovered, whether or not a family explains them."""
    window, selection = filters.window, filters.selection
    if not (selection.commit or selection.run):
        selection = dataclasses.replace(selection, since=window.since or window.oldest)
    choice = dataclasses.replace(filters.choice, only_unowned=filters.tab == "unowned")
    families = None if filters.tab in ("all", "unowned") else {row["family_id"] for row in rows}
    chosen = chosen_job_changes(database, selection, choice, families)
    return vars(chosen) | {"headline": health_words.changes(chosen)} if chosen else None


def _platform(name: str, rows: list[Row], found: Queue, filters: Filters, page: Page, notes: Row) -> Row:
    entries = folded(rows, found.outbreaks)
    if filters.order == "news":
        entries.sort(key=_urgency)
    return {
        "platform": name,
        "accelerator": ", ".join(sorted({row["accelerator"] for row in rows if row["accelerator"]})) or None,
        "size": queue_notes.size(rows),
        "total": len(entries),
        "problems": [_entry(entry, notes) for entry in entries[page.offset : page.offset + page.size]],
    }


def _urgency(entry: QueueEntry) -> list[bool]:
    """What began within a long window may be over already."""
    return [not any(map(TABS[kind], entry.rows)) for kind in ("active", "new", "returned")]


def _entry(entry: QueueEntry, notes: Row) -> Row:
    """An outbreak's row has the tickets and notes of all its families."""
    first, *others = entry.rows
    about = ("family_id", "title", "incidents", "owner")
    return first | {
        "outbreak": entry.outbreak,
        "members": [{name: row[name] for name in about} for row in others[:_MEMBERS_SHOWN]],
        "other_families": len(others),
        "tickets": list(dict.fromkeys(ticket for row in entry.rows for ticket in row["tickets"] or ())),
        # Each begins with its date.
        "notes": sorted(
            (note for row in entry.rows for note in notes.get(row["family_id"], ())), key=lambda note: note.split()[0]
        ),
    }


def _add_trends(database: Database, found: Queue, window: Window, platforms: list[Row]) -> charts.Periods | None:
    """Each line covers the window, and at least 30 days, so that it shows what came before."""
    entries = [entry for platform in platforms for entry in platform["problems"]]
    over, series = None, {}
    last: datetime | None = max(filter(None, [window.newest, *(entry["last_seen"] for entry in entries)]), default=None)
    if last and entries:
        first = min(max(filter(None, (window.since, window.oldest)), default=last), last - timedelta(days=29))
        over = charts.periods(first, last, _TREND_PERIODS + 1)
        filters = vars(found.selection) | {"since": over.start, "until": over.starts[-1]}
        ids = sorted({entry["family_id"] for entry in entries})
        rows = database.rows("web/history", ids=ids, dimension=found.choice.dimension, days=over.days, **filters)
        series = charts.series(rows, over)
    for entry in entries:
        entry["trend"] = series.get(entry["platform"], {}).get(entry["family_id"], [])
    return over
