"""The report's sentences, as plain text that each format escapes in its own way."""

from datetime import date, datetime, timedelta

from mining import dates
from mining.analytics.connection import Row
from mining.present import phrases
from mining.present.phrases import listed, owner, platforms, shortened
from mining.reports.model import CHANGES, PLATFORM_NAMES, Action, Change, Family, PlatformWeek, WeeklyReport
from mining.text.figures import counted, day, joined, percent

_PROJECTS_NAMED = 3


def subject(report: WeeklyReport) -> str:
    projects = report.projects
    return listed(projects) if len(projects) <= _PROJECTS_NAMED else counted(len(projects), "project")


def heading(report: WeeklyReport) -> str:
    return "Reported failures" if report.totals.reports and not report.totals.total_jobs else "CI failures"


def period(report: WeeklyReport) -> str:
    return week_period(report.monday)


def week_period(monday: date) -> str:
    sunday = monday + timedelta(days=6)
    return f"{monday.day} {monday:%b} to {sunday.day} {sunday:%b %Y}"


def summary(report: WeeklyReport, *, with_platforms: bool = True) -> list[str]:
    """How much failed, how many problems that is, each platform against last week, what changed, and the machines."""
    if not report.has_data:
        return [f"The lake has no job and no reported failure in {report.name}."]
    each = [_each_platform(report)] if with_platforms else []
    return [_volume(report), _problems(report), *each, _changes(report), _machines(report)]


def platform_figures(report: WeeklyReport, week: PlatformWeek) -> tuple[str, str]:
    """This week's and last week's. Shares only where both weeks have them."""
    if not report.totals.total_jobs:
        return counted(week.reports, "report"), counted(week.previous_reports, "report")
    before_has_rates = report.has_rates and report.previous.has_rates
    return (
        _failed(week.failed_jobs, week.total_jobs, has_rate=report.has_rates),
        _failed(week.previous_failed_jobs, week.previous_total_jobs, has_rate=before_has_rates),
    )


def platform_move(report: WeeklyReport, week: PlatformWeek) -> str:
    """The plain difference, which is no test of a trend."""
    if report.has_rates and report.previous.has_rates and week.total_jobs and week.previous_total_jobs:
        now, before = week.failed_jobs / week.total_jobs, week.previous_failed_jobs / week.previous_total_jobs
        points = round(100 * now) - round(100 * before)
        return f"{'up' if points > 0 else 'down'} {counted(abs(points), 'point')}" if points else "about the same"
    if report.totals.total_jobs and not (week.total_jobs and week.previous_total_jobs):
        return "cannot tell"
    more = week.failed_jobs - week.previous_failed_jobs if week.total_jobs else week.reports - week.previous_reports
    if more <= 0 and (report.totals.is_partial or report.evidence.stops_at):
        return "cannot tell"
    return f"{abs(more):,} {'more' if more > 0 else 'fewer'}" if more else "the same"


def action_verb(action: Action) -> str:
    if action.runner:
        return f"Check runner {shortened(action.runner)} for"
    if not action.failed_jobs:
        return "Reproduce"
    if action.has_stopped:
        return "Confirm the fix of"
    return {"broken": "Fix", "flaky": "Fix the flaky"}.get(action.verdict or "", "Look into")


def action_facts(action: Action) -> str:
    size = joined(
        action.failed_jobs and counted(action.failed_jobs, "failed job"),
        action.reports and counted(action.reports, "report"),
        between=" and ",
    )
    facts = joined(
        action.trend,
        f"{size} on {platforms(action.backends)}",
        action.is_off_trunk and "none on the trunk",
        action.other_families
        and f"with {counted(action.other_families, 'other family', 'other families')} of its outbreak",
        f"last on {action.last_seen:%A}",
    )
    return f"{facts[0].upper()}{facts[1:]}."


def action_line(report: WeeklyReport, action: Action) -> str:
    family = report.families[action.family_id].summary
    what = f"{action_verb(action)} “{shortened(family.title)}” ({action.family_id})."
    return f"{what} {action_facts(action)} {owner(family.owner)}"


def before_onset(family: Family, onset: Row) -> str:
    """Why the family's first sighting is earlier than where it began, if it is."""
    first, on_trunk = family.summary.first_seen, family.first_on_trunk
    if first is None or day(first) >= day(onset["onset_at"]):
        return ""
    if on_trunk and day(on_trunk) < day(onset["onset_at"]):
        return f"That is this job's latest run of failures. The trunk first had the family on {day(on_trunk)}."
    return f"Before that, from {day(first)}, it was seen only in reports or off the trunk."


def cautions(report: WeeklyReport) -> list[str]:
    """Why the numbers may say less than they seem to."""
    said = []
    end = dates.parse_time(report.monday + timedelta(weeks=1))
    stale = [row["source"] for row in report.sources if row["outcome"] != "done" and _is_behind(row, end)]
    if report.totals.is_partial:
        said.append("This week is partial: it had not ended when its data was last pulled. Lower counts are no drop.")
    elif stops_at := report.evidence.stops_at:
        said.append(f"The week's jobs stop on {stops_at:%A}, earlier than usual. Cannot tell whether fewer failed.")
    if stale:
        said.append(f"The last pull of {listed(stale)} did not finish, so data may be missing.")
    if report.has_data and not report.has_rates:
        why = phrases.NO_PASSES if report.totals.total_jobs else "the week has reports but no jobs"
        why = phrases.PASSES_TO_COME if report.totals.lacks_passes else why
        some = " for some projects" * any(row["rate"] is not None for row in report.ranking)
        said.append(f"There are no failure rates{some}, only counts: {why}.")
    if 0 < report.totals.total_jobs <= 2 * (untested := report.evidence.untested_jobs):
        jobs = f"{untested:,} of {counted(report.totals.total_jobs, 'job')}"
        said.append(f"{jobs} stopped before any test, and so cannot tell whether a test's failure is gone.")
    return said


def change_size(change: Change) -> str:
    jobs = counted(change.failed_jobs, "failed trunk job")
    if change.trend == "fixed":
        parts = [f"no failure in {counted(change.total_jobs, 'trunk job')} that could have hit it"]
    elif change.rate is not None and change.failed_jobs:
        parts = [f"{change.failed_jobs:,} of {counted(change.total_jobs, 'trunk job')} ({percent(change.rate)})"]
    else:
        parts = [jobs] if change.failed_jobs or not change.reports else []
    if change.baseline_rate and change.trend in ("rising", "falling", "fixed"):
        parts.append(f"against {percent(change.baseline_rate)} in the weeks before")
    if change.reports:
        parts.append(counted(change.reports, "report"))
    return f"On {platforms(change.backends)}: {', '.join(parts)}"


def change_facts(report: WeeklyReport, group: list[Change]) -> str:
    """For a problem with a trend: its size, and where it began if that is the news."""
    change, onset = group[0], _onset(report, group[0])
    said = [f"{change_size(change)}."]
    if len(group) > 1:
        said.append(phrases.outbreak(report.outbreaks[str(change.outbreak_id)]))
    elif onset and onset["last_good_at"] and change.trend in ("new", "returned"):
        said.append(phrases.onset(onset))
    return " ".join(said)


def compare_url(report: WeeklyReport, group: list[Change]) -> str | None:
    """The link to the commits that `change_facts` names."""
    change = group[0]
    began = report.outbreaks[str(change.outbreak_id)] if len(group) > 1 else _onset(report, change)
    return began["compare_url"] if began and change.trend in ("new", "returned") else None


def place(log: Row) -> str:
    """Where to look for a log that has no address: its path or id, and the error's line."""
    return joined(log["external_id"], log["line"], between=":")


def gaps(source: Row) -> str:
    return ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in sorted(source["gaps"].items()))


def _volume(report: WeeklyReport) -> str:
    now, before = report.totals, report.previous
    if not now.total_jobs:
        return (
            f"Users reported failures in {counted(now.reports, 'thread')}, against {before.reports:,} the week before."
        )
    if report.has_rates:
        said = f"{now.failed_jobs:,} of {counted(now.total_jobs, 'job')} failed"
        said += f" ({percent(now.failed_jobs / now.total_jobs)})"
        earlier = percent(before.failed_jobs / before.total_jobs) if before.total_jobs else None
    else:
        said, earlier = f"{counted(now.failed_jobs, 'job')} failed", f"{before.failed_jobs:,}"
    said += (
        f", against {earlier} the week before"
        if earlier and before.total_jobs and before.has_rates >= now.has_rates
        else ""
    )
    said += f", costing {counted(round(now.hours_lost), 'job hour')}." if now.hours_lost >= 1 else "."
    return said + (f" Users reported failures in {counted(now.reports, 'thread')}." if now.reports else "")


def _problems(report: WeeklyReport) -> str:
    problems = report.problem_count
    verb = "Their logs show" if problems > report.totals.failed_jobs + report.totals.reports else "That is"
    said = f"{verb} {counted(problems, 'distinct problem')}" if problems else "No problem was identified"
    if problems:
        said += f", on {platforms(row['platform'] for row in report.ranking)}"
    if report.muted_families:
        said += f", besides {report.muted_families:,} muted"
    if unexplained := report.totals.unexplained_jobs:
        said += f". {counted(unexplained, 'failed job')} {'is' if unexplained == 1 else 'are'} unexplained"
    if unclear := report.totals.status_only_jobs:
        said += f". {counted(unclear, 'failed job')} {'has' if unclear == 1 else 'have'} only a status line"
    return said + "."


def _each_platform(report: WeeklyReport) -> str:
    figures = ((PLATFORM_NAMES[week.backend], *platform_figures(report, week)) for week in report.platforms)
    return " ".join(f"{name}: {now}; last week {before}." for name, now, before in figures)


def _failed(failed: int, total: int, *, has_rate: bool) -> str:
    if not total:
        return "no jobs"
    return f"{failed:,} of {total:,} failed ({percent(failed / total)})" if has_rate else f"{failed:,} failed"


def _onset(report: WeeklyReport, change: Change) -> Row | None:
    return report.families[change.family_id].onset(change.backends)


def _changes(report: WeeklyReport) -> str:
    counts = {trend: len(report.changed(trend)) for trend in CHANGES}
    if not report.changes:
        new = "Nothing is new on the trunk" if report.totals.total_jobs else "Nothing is new"
        if report.evidence.has_tested_trends:
            return f"{new}, and nothing changed by more than chance would explain."
        return f"{new}. Cannot tell whether anything rose or fell: there is too little to compare."
    return "Since last week: " + listed([f"{counts[trend]:,} {trend}" for trend in CHANGES if counts[trend]]) + "."


def _machines(report: WeeklyReport) -> str:
    runners = list(dict.fromkeys(row["runner"] for row in report.suspect_runners))
    if not runners:
        return phrases.no_suspect_runner(report.evidence.runners_lack)
    said = phrases.suspect_runner(report.suspect_runners[0])
    return said + (f" {counted(len(runners) - 1, 'more runner')} to check." if len(runners) > 1 else "")


def _is_behind(source: Row, end: datetime) -> bool:
    return bool(source["stored_through"] is None or source["stored_through"] < end)
