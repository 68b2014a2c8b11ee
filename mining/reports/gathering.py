"""Reads one week's report from the views, so that it agrees with the command line and with users' own queries."""

import dataclasses
from collections import defaultdict
from datetime import date, timedelta

from mining import dates
from mining.analytics.connection import Database
from mining.analytics.details import read_families
from mining.analytics.jobs import job_changes
from mining.analytics.queue import Selection, outbreaks, ranked_rows
from mining.analytics.trunk_weeks import trunk_weeks
from mining.records import Row
from mining.reports import actions
from mining.reports.model import CHANGES, Change, Evidence, Totals, WeeklyReport, by_platform

# These bound the page's size. The CSV, JSON and workbook hold every family of the week.
ROWS_A_PLATFORM = 25
CHANGES_A_TREND = 8
RED_JOBS = 200
_RECURRING_A_PLATFORM = 8
_RUNNERS = 20
_HISTORY_WEEKS = 12
_RUNNER_MEMORY = timedelta(weeks=2)
_WEEK = timedelta(weeks=1)


def gather(database: Database, monday: date) -> WeeklyReport:
    """`database` is opened as of the week's end, so that nothing later can show."""
    projects = database.rows("report/projects")
    weeks = _weeks_up_to(monday, min((row["first_week"] for row in projects), default=monday))
    start, end, first = (dates.parse_time(day) for day in (monday, monday + _WEEK, weeks[0]))
    ranked = ranked_rows(database, Selection(since=start, until=end))
    ranking, recurring = [row for row in ranked if not row["is_muted"]], _recurring(database)
    _add_histories(database, [*ranking, *recurring], weeks)
    evidence = Evidence(**database.rows("report/evidence", week=monday)[0])
    # The search costs a twentieth of a small lake's report even where it can find nothing.
    suspects = None in evidence.runners_lack and database.rows(
        "report/suspect_runners", since=start - _RUNNER_MEMORY, most=_RUNNERS
    )
    report = WeeklyReport(
        weeks=weeks,
        projects=[row["project"] for row in projects],
        totals=_totals(database, monday),
        previous=_totals(database, monday - _WEEK),
        evidence=evidence,
        ranking=ranking,
        recurring=recurring,
        outbreaks=outbreaks(database),
        muted_families=len({row["family_id"] for row in ranked if row["is_muted"]}),
        changes=[Change(**row) for row in database.rows("report/changes", week=monday, changes=list(CHANGES))],
        families={},
        jobs=job_changes(database, Selection(since=start, until=end)),
        trunk_weeks=trunk_weeks(database, monday),
        actions=[],
        platform_weeks=database.rows("report/platform_weeks", since=first),
        suspect_runners=suspects or [],
        project_totals=database.rows("report/project_totals", week=monday),
        failed_jobs=database.rows("report/failed_jobs", since=start),
        sources=database.rows("status/sources"),
    )
    report = dataclasses.replace(report, families=read_families(database, _shown_ids(report), start))
    return dataclasses.replace(report, actions=actions.chosen(report))


def _shown_ids(report: WeeklyReport) -> list[str]:
    rows = [entry.rows[0] for found in report.entries(report.ranking).values() for entry in found[:ROWS_A_PLATFORM]]
    rows += [*report.recurring, *report.suspect_runners, *report.sightings[:CHANGES_A_TREND]]
    changes = [group[0] for trend in CHANGES for group in report.changed(trend)[:CHANGES_A_TREND]]
    return list(dict.fromkeys([*(row["family_id"] for row in rows), *(change.family_id for change in changes)]))


def _weeks_up_to(monday: date, first: date) -> list[date]:
    """At least two. Weeks before the lake's history are left out, or every line would seem to rise from nothing."""
    count = min(max((monday - first) // _WEEK + 1, 2), _HISTORY_WEEKS)
    return [monday - back * _WEEK for back in reversed(range(count))]


def _totals(database: Database, monday: date) -> Totals:
    return Totals(**next(iter(database.rows("report/totals", week=monday)), {}))


def _recurring(database: Database) -> list[Row]:
    # There is no window, so that documents with no date are ranked somewhere.
    rows = [row for row in ranked_rows(database, Selection()) if not row["is_muted"]]
    leading = by_platform([row for row in rows if row["is_gpu"]] or rows, _RECURRING_A_PLATFORM)
    return [row | {"rank": rank} for found in leading.values() for rank, row in enumerate(found, 1)]


def _add_histories(database: Database, rows: list[Row], weeks: list[date]) -> None:
    incidents: dict[tuple[str, str], dict[date, int]] = defaultdict(dict)
    for row in database.rows("report/histories", since=dates.parse_time(weeks[0])):
        incidents[row["family_id"], row["backend"]][row["week"]] = row["incidents"]
    trends = {
        (row["family_id"], row["backend"]): row["trend"] for row in database.rows("report/trends", week=weeks[-1])
    }
    for row in rows:
        key = (row["family_id"], row["platform"])
        row["history"] = [incidents[key].get(week, 0) for week in weeks]
        row["previous_incidents"] = row["history"][-2]
        row["trend"] = trends.get(key, "too_few")
