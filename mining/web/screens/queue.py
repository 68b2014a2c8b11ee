"""The queue: how many problems the red jobs are, and which of them need someone."""

from collections.abc import Callable
from datetime import datetime, timedelta

from mining.analytics import health
from mining.analytics.connection import Database, Row
from mining.analytics.queue import (
    OPEN_STATES,
    Choice,
    Problem,
    Queue,
    Selection,
    by_platform,
    folded,
    problem_id,
    queue,
)
from mining.present import charts, queue_notes
from mining.web.snapshots import Snapshot
from mining.web.visits import Data, Fields, Visit, Window, page_of, window_of

_TABS: dict[str, Callable[[Row], bool]] = {
    "all": lambda row: True,
    "new": lambda row: row["is_new"],
    "returned": lambda row: row["state"] == "returned",
    "active": lambda row: row["state"] in OPEN_STATES,
    "unowned": lambda row: row["state"] in OPEN_STATES and not row["owner"],
    "muted": lambda row: True,
}
_ORDERS = {"news": "New first", "incidents": "Most incidents", "rate": "Highest rate", "hours": "Most hours lost"}
_DIMENSIONS = {"backend": "Backend", "gpu_arch": "Architecture", "gpu_model": "GPU", "os": "OS", "project": "Project"}
_ROWS, _FEWEST_OF_A_PLATFORM = 100, 12
_MEMBERS_SHOWN = 30
_TREND_PERIODS = 30


def queue_screen(visit: Visit) -> Data:
    """A past window is shown as it stood at its end."""
    return visit.snapshots.read(lambda snapshot: _screen(snapshot, visit.fields), as_of=visit.fields.moment("until"))


def selection_of(fields: Fields, window: Window) -> Selection:
    filters = {name: fields.text(name) for name in ("project", "branch", "commit", "run", "job", "test")}
    return Selection(since=window.since, until=window.until, **filters)


def _screen(snapshot: Snapshot, fields: Fields) -> Data:
    window, tab, order = (
        window_of(fields, snapshot.projects),
        fields.choice("show", _TABS),
        fields.choice("sort", _ORDERS),
    )
    choice = Choice(
        dimension=fields.choice("by", _DIMENSIONS),
        measure="incidents" if order == "news" else order,
        owner=fields.text("owner"),
        with_non_gpu=not fields.flag("gpu"),
    )
    found = queue(snapshot.database, selection_of(fields, window), choice)
    tabs = _tabs(found)
    only, groups = fields.text("platform"), by_platform(tabs[tab])
    page = page_of(fields, _ROWS if only else max(_ROWS // 2 // (len(groups) or 1), _FEWEST_OF_A_PLATFORM))
    platforms = []
    for name, rows in groups.items():
        problems = folded(rows, found.outbreaks)
        if order == "news":
            problems.sort(key=_urgency)
        if only in (None, name):
            listed = [_entry(problem) for problem in problems[page.offset : page.offset + page.size]]
            size = queue_notes.size(rows)
            platforms.append({"platform": name, "size": size, "total": len(problems), "problems": listed})
    return {
        "headline": queue_notes.headline(found),
        "notes": queue_notes.notes(found),
        "window": window,
        "totals": found.totals,
        "stale_sources": health.stale_sources(snapshot.database),
        "tabs": {name: len(set(map(problem_id, rows))) for name, rows in tabs.items()},
        "platforms": platforms,
        "trend_periods": _add_trends(snapshot.database, found, window, platforms),
        "_tab": tab,
        "_page": page,
        "_orders": _ORDERS,
        "_dimensions": _DIMENSIONS,
        "_projects": snapshot.projects,
        "_marks_scope": not queue_notes.ran_on_one_platform(found.rows),
    }


def _tabs(found: Queue) -> dict[str, list[Row]]:
    shown, muted = found.rows, [row for row in found.all_rows if row["is_muted"]]
    return {name: list(filter(takes, muted if name == "muted" else shown)) for name, takes in _TABS.items()}


def _urgency(problem: Problem) -> list[bool]:
    """What began within a long window may be over already."""
    return [not any(map(_TABS[kind], problem.rows)) for kind in ("active", "new", "returned")]


def _entry(problem: Problem) -> Row:
    first, *others = problem.rows
    members = [{name: row[name] for name in ("family_id", "title", "incidents")} for row in others[:_MEMBERS_SHOWN]]
    return first | {"outbreak": problem.outbreak, "members": members, "other_families": len(others)}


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
