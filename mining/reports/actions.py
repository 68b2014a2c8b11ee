"""Chooses what to do first: the open families with the most incidents, and the red jobs that they do not explain.

Each weighs as much as its failed jobs and reports of the week. What got worse counts double.
"""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from mining.analytics.jobs import MANY_JOBS, Break
from mining.analytics.queue import OPEN_STATES, folded
from mining.present import health, phrases
from mining.records import Row
from mining.reports.model import WORSE, Action, WeeklyReport
from mining.text.figures import counted, day, joined

_FAMILIES = 3
_BREAKS = 2
_ACTIONS = 5
# A broken family that is missing from the week's last days has most likely been fixed.
_STOPPED_AFTER = timedelta(days=2)


def chosen(report: WeeklyReport) -> list[Action]:
    families = sorted(_for_families(report), key=_urgency)[:_FAMILIES]
    named = {action.family_id for action in families}
    outbreaks = {row["outbreak_id"] for row in report.ranking if row["family_id"] in named} - {None}
    named |= {row["family_id"] for row in report.ranking if row["outbreak_id"] in outbreaks}
    breaks = [each for each in report.breaks if any(job["family_id"] not in named for job in each.red_jobs)]
    breaks.sort(key=lambda each: -len(each.red_jobs))
    # The first is always worth a look. Another has to be large.
    breaks = breaks[:1] + [each for each in breaks[1:_BREAKS] if len(each.red_jobs) >= MANY_JOBS]
    staying = _for_staying_red(report, [job for job in report.jobs.staying_red if job["family_id"] not in named])
    return sorted([*families, *map(_for_break, breaks), *staying], key=_urgency)[:_ACTIONS]


def _urgency(action: Action) -> tuple[bool, int]:
    return action.can_wait, -action.weight


def _for_break(found: Break) -> Action:
    facts = health.break_facts(found)
    return Action(
        verb="Find out why",
        title=health.break_title(found),
        facts=" ".join(fact.text for fact in facts),
        compare_url=found.compare_url,
        owner=_owner(found.red_jobs),
        weight=2 * sum(job["red_runs"] for job in found.red_jobs),
    )


def _for_staying_red(report: WeeklyReport, jobs: list[Row]) -> Iterator[Action]:
    """One for each platform."""

    def runs_in_week(job: Row) -> float:
        return float(job["red_runs"] / max((report.end - job["began_at"]) / timedelta(weeks=1), 1))

    for backend in dict.fromkeys(job["backend"] for job in jobs):
        own = [job for job in jobs if job["backend"] == backend]
        unexplained, oldest = sum(not job["family_id"] for job in own), own[0]
        where = backend != "unknown" and f"on {phrases.platforms([backend], phrases.accelerators(own))}"
        size = joined(counted(len(own), "job"), where, between=" ")
        since = f"{'Red' if len(own) == 1 else 'The oldest has been red'} since {day(oldest['began_at'])}"
        causes = Counter(job["title"] for job in own if job["family_id"]).most_common(1)
        usual = [f"Usual cause: {phrases.shortened(title)}." for title, _ in causes if unexplained < len(own) / 2]
        yield Action(
            verb="Fix or retire",
            title=f"{size} that stayed red",
            facts=joined(f"{since}: {health.named(own)}.", *usual, health.no_cause_for(own), between=" "),
            owner=_owner(own),
            weight=round(sum(map(runs_in_week, own))),
        )


def _owner(jobs: list[Row]) -> str | None:
    """None while any of the jobs has no owner."""
    owners = [job["owner"] for job in jobs]
    return joined(*sorted(set(owners))) if all(owners) else None


def _for_families(report: WeeklyReport) -> Iterator[Action]:
    """Those with the most incidents of all time come first, which settles a tie."""
    rows = [row for row in report.ranking if row["state"] in OPEN_STATES and _is_open(report, row["family_id"])]
    groups = [each.rows for each in folded(sorted(rows, key=lambda row: -row["incidents"]), report.outbreaks)]
    groups.sort(key=lambda rows: (-report.families[rows[0]["family_id"]].summary.incidents, rows[0]["family_id"]))
    for leader, *others in groups:
        yield _for_family(report, [leader, *(row for row in others if row["family_id"] == leader["family_id"])])


def _is_open(report: WeeklyReport, family_id: str) -> bool:
    """A family's state is that of the week's end, and someone may have resolved it since."""
    if family_id not in report.families:
        return False
    resolved_at = report.families[family_id].details["notes"][0]["resolved_at"]
    return resolved_at is None or resolved_at < report.end


def _for_family(report: WeeklyReport, rows: list[Row]) -> Action:
    """`rows` has one for each of its platforms."""
    first, family_id = rows[0], rows[0]["family_id"]
    jobs, reports = (sum(row[name] for row in rows) for name in ("failed_jobs", "reports"))
    trends = {change.trend for change in report.changes if change.family_id == family_id}
    trend = next((trend for trend in WORSE if trend in trends), None)
    verdict = (report.families[family_id].first("flakiness") or {}).get("verdict", "")
    runner = next((row["runner"] for row in report.suspect_runners if row["family_id"] == family_id), None)
    latest = max(row["last_seen"] for row in rows)
    has_stopped = (verdict == "broken" or _is_mended(report, family_id)) and max(
        row["last_seen"] for row in report.ranking
    ) - latest > _STOPPED_AFTER
    others = first["outbreak_id"] and report.outbreaks[first["outbreak_id"]]["families"] - 1
    facts = joined(
        trend and phrases.trend_name(trend),
        f"{phrases.jobs_and_reports(jobs, reports)} on {report.platform_words(row['platform'] for row in rows)}",
        first["reason"] == "off_trunk" and "none on the trunk",
        others and f"in an outbreak with {phrases.families(others, 'other')}",
        f"last on {latest:%A}",
    )
    return Action(
        verb=_verb(verdict, runner, has_jobs=jobs > 0, has_stopped=has_stopped),
        title=first["title"],
        facts=phrases.sentence(facts),
        family_id=family_id,
        backend=first["platform"],
        owner=first["owner"],
        tickets=first["tickets"],
        weight=(jobs + reports) * (2 if trend or runner else 1),
        can_wait=has_stopped or first["reason"] == "off_trunk" or first["is_status_only"],
    )


def _is_mended(report: WeeklyReport, family_id: str) -> bool:
    """Whether it turned jobs red together, and keeps none red now."""
    broke = any(job["family_id"] == family_id for each in report.breaks for job in each.jobs)
    return broke and all(job["family_id"] != family_id for job in report.red_jobs)


def _verb(verdict: str, runner: str | None, *, has_jobs: bool, has_stopped: bool) -> str:
    if runner:
        return f"Check runner {phrases.shortened(runner)} for"
    if not has_jobs:
        return "Reproduce"
    if has_stopped:
        return "Confirm the fix of"
    return {"broken": "Fix", "flaky": "Fix the flaky"}.get(verdict, "Look into")
