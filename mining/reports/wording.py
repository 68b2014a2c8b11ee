"""The sentences about a week, as plain text that each format escapes in its own way."""

from collections.abc import Iterator
from datetime import date, timedelta

from mining.analytics.jobs import MANY_JOBS
from mining.present import gaps, health, phrases, queue_notes, trunk_weeks
from mining.present.phrases import FEWEST_FOR_PERCENT, listed, share
from mining.present.sections import Sentence
from mining.records import Row
from mining.reports.model import CHANGES, Action, Change, PlatformWeek, WeeklyReport
from mining.text.figures import counted, day, joined, percent

_PROJECTS_NAMED = 3
# With this share of the failed jobs not understood, "nothing is new" would mislead.
_MUCH_UNSEEN = 0.1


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
    """How much failed and why, each platform against last week, what changed, the red jobs and the machines."""
    if not report.has_data:
        return [f"The lake has no job and no reported failure in {report.name}."]
    lines = (_volume(report), _families(report), _each_platform(report) * with_platforms, _changes(report))
    return [line for line in (*lines, _jobs(report), _machines(report)) if line]


def cautions(report: WeeklyReport) -> list[str]:
    """Why the numbers may say less than they seem to."""
    return list(_cautions(report))


def unknowns(report: WeeklyReport) -> list[str]:
    """What this lake cannot tell, in any week."""
    lacks = report.evidence.runners_lack
    found = [
        gaps.Gap("whether a family rose or fell", "too_little") if _is_untested(report) else None,
        gaps.of_runners(lacks) if lacks and not report.suspect_runners else None,
    ]
    return list(gaps.gathered(found))


def platform_table(report: WeeklyReport) -> tuple[list[str], dict[str, list[tuple[str, str]]]]:
    """The headings, and by backend a cell for each: this week's figure, and how last week's was."""
    trunks, table = {weeks.backend: weeks for weeks in report.trunk_weeks}, {}
    for week in report.platforms:
        now, before = platform_figures(report, week)
        table[week.backend] = [
            (joined(now, platform_move(report, week)), f"last week: {before}" * _has_earlier(report))
        ]
        cells = (
            trunk_weeks.cells(trunks[week.backend])
            if week.backend in trunks
            else [("", "")] * len(trunk_weeks.HEADINGS)
        )
        table[week.backend] += [
            (now, before and ("as last week" if before == now else f"last week: {before}"))
            for now, before in cells
            if trunks
        ]
    first = "Jobs, on any branch" if report.totals.total_jobs else "Reports"
    headings = [first, *(trunk_weeks.HEADINGS if trunks else ())]
    # Where every job is on the trunk, its green runs would only repeat the first column.
    if trunks and sum(weeks.now.runs for weeks in trunks.values()) == report.totals.total_jobs:
        return ["Trunk jobs", *headings[2:]], {backend: [cells[0], *cells[2:]] for backend, cells in table.items()}
    return headings, table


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
    """The plain difference, which is no test of a trend. Empty where the two weeks cannot be compared."""
    fewest = min(week.total_jobs, week.previous_total_jobs)
    if report.totals.total_jobs and not fewest:
        return ""
    if fewest and report.has_rates and report.previous.has_rates:
        now, before = week.failed_jobs / week.total_jobs, week.previous_failed_jobs / week.previous_total_jobs
        points = round(100 * now) - round(100 * before)
        moved = f"{'up' if points > 0 else 'down'} {counted(abs(points), 'point')}" if points else "about the same"
        is_a_handful = points and max(week.failed_jobs, week.previous_failed_jobs) < MANY_JOBS
        return moved if fewest >= FEWEST_FOR_PERCENT and not is_a_handful else ""
    more = week.failed_jobs - week.previous_failed_jobs if week.total_jobs else week.reports - week.previous_reports
    if more <= 0 and (report.totals.is_partial or report.evidence.stops_at):
        return ""
    return f"{abs(more):,} {'more' if more > 0 else 'fewer'}" if more else "the same"


def action_line(action: Action) -> str:
    what = f"“{phrases.shortened(action.title)}” ({action.family_id})" if action.family_id else action.title
    return f"{action.verb} {what}. {action.facts} {phrases.owner(action.owner)}"


def change_facts(report: WeeklyReport, group: list[Change]) -> Sentence:
    """For a family or an outbreak with a trend: its size, and where it began if that is the news."""
    change, family = group[0], report.families[group[0].family_id]
    size = f"On {report.platform_words(change.backends)}: {_change_size(change)}."
    if change.trend == "new":
        size = joined(size, phrases.known_before(family.summary.first_seen, report.start), between=" ")
    is_start = change.trend in ("new", "returned")
    if len(group) > 1:
        outbreak = report.outbreaks[str(change.outbreak_id)]
        return Sentence(
            f"{size} {phrases.outbreak(outbreak)}", url=outbreak["compare_url"] if is_start else None, link="Compare"
        )
    for row in family.details["onsets"] if is_start else ():
        if row["backend"] in change.backends and row["last_good_at"] and row["is_current"]:
            return Sentence(f"{size} {phrases.onset(row)}", url=row["compare_url"], link="Compare")
    return Sentence(size)


def place(log: Row) -> str:
    """Where to look for a log that has no address: its path or id, and the error's line."""
    return joined(log["external_id"], log.get("error_line"), between=":")


def _change_size(change: Change) -> str:
    if change.trend == "fixed":
        later = counted(change.clean_jobs, "later trunk job")
        return f"last seen on {day(change.last_seen)}, and absent from {later} that could have had it"
    has_rate = change.rate is not None and change.failed_jobs
    jobs = (change.failed_jobs or not change.reports) and counted(change.failed_jobs, "failed trunk job")
    earlier = {"rising": "more than", "falling": "fewer than"}.get(change.trend)
    if earlier and change.baseline_rate and change.total_jobs >= FEWEST_FOR_PERCENT:
        earlier = f"against {percent(change.baseline_rate)}"
    return joined(
        share(change.failed_jobs, change.total_jobs, "trunk job") if has_rate else jobs,
        earlier and (change.failed_jobs or not change.reports) and f"{earlier} in the weeks before",
        change.reports and counted(change.reports, "report"),
    )


def _cautions(report: WeeklyReport) -> Iterator[str]:
    totals = report.totals
    unfinished = [row for row in report.sources if row["outcome"] != "done"]
    if totals.is_partial:
        yield "This week is partial: it had not ended when its data was last pulled. Lower counts may not be a drop."
    elif stops_at := report.evidence.stops_at:
        yield f"The week's jobs stop on {stops_at:%A}, earlier than usual. Lower counts may not be a drop."
    if behind := [
        row["source"] for row in unfinished if not row["stored_through"] or row["stored_through"] < report.end
    ]:
        yield f"The last pull of {listed(behind)} did not finish, so data may be missing."
    if report.has_data and not report.has_rates:
        some = " for some projects" * any(row["rate"] is not None for row in report.ranking)
        why = gaps.why("passes_to_come" if totals.lacks_passes else "no_passes" if totals.total_jobs else "no_jobs")
        yield f"There are no failure rates{some}, only counts: {why}."
    if 0 < totals.total_jobs <= 2 * (untested := report.evidence.untested_jobs):
        jobs = f"{untested:,} of {counted(totals.total_jobs, 'job')}"
        yield f"{jobs} stopped before any test ran. A test's failure that is missing this week may still be there."


def _volume(report: WeeklyReport) -> str:
    now, before = report.totals, report.previous
    threads = f"Users reported failures in {counted(now.reports, 'thread')}"
    if not now.total_jobs:
        return f"{threads}, against {before.reports:,} the week before."
    if report.has_rates:
        failed = share(now.failed_jobs, now.total_jobs, "job", "failed")
        earlier = before.has_rates and share(before.failed_jobs, before.total_jobs)
    else:
        failed, earlier = f"{counted(now.failed_jobs, 'job')} failed", f"{before.failed_jobs:,}"
    said = joined(failed, before.total_jobs and earlier and f"against {earlier} the week before")
    cost = now.hours_lost >= 1 and f"The failed jobs ran for {counted(round(now.hours_lost), 'hour')}."
    return joined(f"{said}.", cost, now.reports and f"{threads}.", between=" ")


def _families(report: WeeklyReport) -> str:
    totals, rows = report.totals, report.ranking
    muted = report.muted_families and f"besides {report.muted_families:,} muted"
    explained = totals.failed_jobs - totals.unexplained_jobs
    lead = (
        f"The errors of {explained:,} of those jobs" if totals.unexplained_jobs and not totals.reports else "The errors"
    )
    found = f"{lead} fall into {queue_notes.size(rows)}, on {report.platform_words(r['platform'] for r in rows)}"
    unseen = joined(
        totals.status_only_jobs
        and f"In {counted(totals.status_only_jobs, 'job')}, the log shows what failed but not why.",
        totals.unexplained_jobs and f"No cause was found for {counted(totals.unexplained_jobs, 'failed job')}.",
        between=" ",
    )
    said = joined(found, muted) if rows else muted and f"{phrases.families(report.muted_families, 'muted')} only"
    return joined(said and f"{said}.", unseen, between=" ")


def _each_platform(report: WeeklyReport) -> str:
    figures = ((report.platform_name(week.backend), *platform_figures(report, week)) for week in report.platforms)
    return " ".join(f"{name}: {now}{f'; last week {before}' * _has_earlier(report)}." for name, now, before in figures)


def _has_earlier(report: WeeklyReport) -> bool:
    return bool(report.previous.total_jobs or not report.totals.total_jobs)


def _failed(failed: int, total: int, *, has_rate: bool) -> str:
    return (share(failed, total, verb="failed") if has_rate else f"{failed:,} failed") if total else "no jobs"


def _changes(report: WeeklyReport) -> str:
    counts = [f"{len(found):,} {phrases.trend_name(trend)}" for trend in CHANGES if (found := report.changed(trend))]
    said = counts and f"Families since last week: {listed(counts)}."
    off_trunk = sum(row["reason"] == "off_trunk" for row in report.sightings)
    elsewhere = off_trunk and f"{phrases.families(off_trunk, 'new')} appeared only on pull requests or other branches."
    totals = report.totals
    unseen = max(totals.unaccounted_jobs, totals.unexplained_jobs + totals.status_only_jobs)
    if unseen > _MUCH_UNSEEN * totals.failed_jobs:
        jobs = counted(unseen, "job that is", "jobs that are")
        return joined(said, elsewhere, f"A new failure could be hidden in the {jobs} not fully explained.", between=" ")
    new = "No family is new on the trunk" if totals.total_jobs else "No family is new"
    calm = f"{new}." if _is_untested(report) or not report.ranking else f"{new}, and none clearly rose or fell."
    return joined(said or calm, elsewhere, between=" ")


def _is_untested(report: WeeklyReport) -> bool:
    return bool(report.ranking) and not report.evidence.has_tested_trends


def _jobs(report: WeeklyReport) -> str:
    standing = health.changes(report.jobs)
    largest = max(report.breaks, key=lambda each: len(each.jobs), default=None)
    worst = largest and health.is_worth_a_line(largest) and f"The largest break: {health.break_title(largest)}."
    return joined(
        standing and report.jobs.staying_red and "At the week's end:", standing and standing.text, worst, between=" "
    )


def _machines(report: WeeklyReport) -> str:
    others = len({row["runner"] for row in report.suspect_runners}) - 1
    more = others > 0 and f"{counted(others, 'more runner')} to check."
    rows = report.suspect_runners[:1]
    return joined(
        *(phrases.suspect_runner(row, report.families[row["family_id"]].summary.title) for row in rows),
        more,
        between=" ",
    )
