"""Reads one week's report from the views, so that it agrees with the command line and with users' own queries."""

from collections import defaultdict
from datetime import date, timedelta

from mining import dates
from mining.analytics import summaries
from mining.analytics.connection import Connection, Row, fetch
from mining.reports.families import described
from mining.reports.model import CHANGES, Change, Totals, WeeklyReport, by_platform

VIEWS = (
    *("ranked", "family_weeks", "project_weeks", "family_onsets", "family_flakiness", "suspect_runners"),
    *("sources", "jobs", "internal.causes", "internal.family_notes", "stored.documents", "stored.failures"),
    *summaries.VIEWS,
)
# These bound the page's size. The CSV, JSON and workbook hold every family of the week.
ROWS_A_PLATFORM = 25
CHANGES_A_TREND = 8
_RECURRING_A_PLATFORM = 8
_RUNNERS = 20
_HISTORY_WEEKS = 12
_RUNNER_MEMORY = timedelta(weeks=2)
_WEEK = timedelta(weeks=1)

_TOTALS = """
select sum(total_jobs)::bigint as total_jobs, sum(failed_jobs)::bigint as failed_jobs,
    sum(unexplained_jobs)::bigint as unexplained_jobs, round(coalesce(sum(hours_lost), 0), 3) as hours_lost,
    sum(reports)::bigint as reports, bool_or(is_partial) as is_partial
from weeks where week = $week having count(*) > 0
"""
_INCIDENTS = """
select family_id, backend, date_trunc('week', created_at)::date as week, count(distinct thread_id) as incidents
from internal.causes where created_at >= $first and created_at < $end group by all
"""
# Where projects disagree, the one with the most incidents speaks for the platform.
_TRENDS = """
select family_id, backend, arg_max(trend, (failed_jobs + reports, project)) as trend from trends group by all
"""
_CHANGES = """
select trend, family_id, list_sort(list(distinct backend)) as backends, list_sort(list(distinct project)) as projects,
    sum(failed_jobs)::bigint as failed_jobs, sum(total_jobs)::bigint as total_jobs, sum(reports)::bigint as reports,
    round(weighted_avg(rate, total_jobs), 9) as rate, round(weighted_avg(baseline_rate, total_jobs), 9) as baseline_rate
from trends
where list_contains($changes, trend) and not (trend = 'fixed' and previous_trend = 'fixed')
    and family_id not in (select family_id from internal.family_notes where is_muted)
group by trend, family_id
order by list_position($changes, trend), sum(failed_jobs + reports) desc, baseline_rate desc nulls last, family_id
"""
_PLATFORM_WEEKS = """
select backend, week, coalesce(total_jobs, 0) as total_jobs, coalesce(failed_jobs, 0) as failed_jobs,
    coalesce(reports, 0) as reports
from (
    select backend, date_trunc('week', created_at)::date as week, count(*) as total_jobs,
        count(*) filter (conclusion <> 'success') as failed_jobs
    from jobs
    where created_at >= $first and created_at < $end and conclusion in ('success', 'failure', 'timed_out')
    group by all
)
full join (
    select backend, date_trunc('week', created_at)::date as week, count(distinct thread_id) as reports
    from internal.causes where kind = 'report' and created_at >= $first and created_at < $end
    group by all
) using (backend, week)
order by all
"""
_SUSPECTS = """
select suspect_runners.* from suspect_runners join internal.family_notes using (family_id)
where first_seen < $end and last_seen >= $recently and not is_muted
order by p_value, runner, family_id, project limit $most
"""
_LOG_STATUSES = """
select log_status, count(*) from jobs
where created_at >= $start and created_at < $end and conclusion in ('failure', 'timed_out')
group by all order by all
"""
_DEFAULT_WEEK = """
select week from weeks group by week having sum(total_jobs + reports) > 0
order by bool_and(is_partial), week desc limit 1
"""


def gather(connection: Connection, monday: date | None) -> WeeklyReport:
    """With no week named: the last whole week with data, else the last with any, else the one just ended."""
    connection.execute("create temp table weeks as from project_weeks")
    (monday,) = (monday,) if monday else connection.execute(_DEFAULT_WEEK).fetchone() or (dates.parse_week("last"),)
    weeks = _weeks_up_to(connection, monday)
    start, end = dates.parse_time(monday), dates.parse_time(monday + _WEEK)
    history = {"first": dates.parse_time(weeks[0]), "end": end}
    connection.execute("create temp table trends as from family_weeks where week = ?", [monday])
    ranked = fetch(connection, "from ranked(since := $start, until := $end)", start=start, end=end)
    ranking, recurring = [row for row in ranked if not row["is_muted"]], _recurring(connection, monday)
    _add_histories(connection, [*ranking, *recurring], weeks, history)
    changes = [Change(**row) for row in fetch(connection, _CHANGES, changes=list(CHANGES))]
    suspects = fetch(connection, _SUSPECTS, end=end, recently=start - _RUNNER_MEMORY, most=_RUNNERS)
    shown = [row for rows in by_platform(ranking, ROWS_A_PLATFORM).values() for row in rows]
    shown_ids = [row["family_id"] for row in (*shown, *recurring, *suspects)]
    shown_ids += [c.family_id for trend in CHANGES for c in [c for c in changes if c.trend == trend][:CHANGES_A_TREND]]
    return WeeklyReport(
        weeks=weeks,
        projects=_projects(connection),
        totals=_totals(connection, monday),
        previous=_totals(connection, monday - _WEEK),
        has_rates=bool(fetch(connection, "select 1 from weeks where total_jobs > failed_jobs limit 1")),
        ranking=ranking,
        recurring=recurring,
        muted_families=len({row["family_id"] for row in ranked if row["is_muted"]}),
        changes=changes,
        families=described(connection, list(dict.fromkeys(shown_ids)), start, end),
        platform_weeks=fetch(connection, _PLATFORM_WEEKS, **history),
        suspect_runners=suspects,
        project_totals=fetch(
            connection, "from weeks where week = $week order by failed_jobs + reports desc, project", week=monday
        ),
        log_statuses=dict(connection.execute(_LOG_STATUSES, {"start": start, "end": end}).fetchall()),
        sources=fetch(connection, "from sources order by source"),
    )


def _weeks_up_to(connection: Connection, monday: date) -> list[date]:
    """At least two. Weeks before the lake's history are left out, or every line would seem to rise from nothing."""
    ((first,),) = connection.execute("select min(week) from weeks").fetchall()
    count = min(max((monday - (first or monday)) // _WEEK + 1, 2), _HISTORY_WEEKS)
    return [monday - back * _WEEK for back in reversed(range(count))]


def _totals(connection: Connection, monday: date) -> Totals:
    return Totals(**next(iter(fetch(connection, _TOTALS, week=monday)), {}))


def _projects(connection: Connection) -> list[str]:
    busiest = "select project from weeks group by project order by sum(failed_jobs + reports) desc, project"
    return [project for (project,) in connection.execute(busiest).fetchall()]


def _recurring(connection: Connection, monday: date) -> list[Row]:
    # The latest week has no upper bound, so that documents with no date are ranked somewhere.
    has_later = fetch(connection, "select 1 from weeks where week > $week limit 1", week=monday)
    until = dates.parse_time(monday + _WEEK) if has_later else None
    rows = fetch(connection, "from ranked(until := $until) where not is_muted", until=until)
    leading = by_platform([row for row in rows if row["is_gpu"]] or rows, _RECURRING_A_PLATFORM)
    return [row for found in leading.values() for row in found]


def _add_histories(connection: Connection, rows: list[Row], weeks: list[date], history: Row) -> None:
    incidents: dict[tuple[str, str], dict[date, int]] = defaultdict(dict)
    for family_id, backend, week, count in connection.execute(_INCIDENTS, history).fetchall():
        incidents[family_id, backend][week] = count
    trends = {(family_id, backend): trend for family_id, backend, trend in connection.execute(_TRENDS).fetchall()}
    for row in rows:
        key = (row["family_id"], row["platform"])
        row["history"] = [incidents[key].get(week, 0) for week in weeks]
        row["previous_incidents"] = row["history"][-2]
        row["trend"] = trends.get(key, "too_few")
