"""The report's sentences, as plain text that each format escapes in its own way."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta

from mining import dates
from mining.analytics.connection import Row
from mining.reports.model import CHANGES, PLATFORM_NAMES, Change, Family, WeeklyReport, by_family
from mining.text.figures import counted, percent

_TITLE_CHARS = 110
_PROJECTS_NAMED = 3


def subject(report: WeeklyReport) -> str:
    projects = report.projects
    return listed(projects) if len(projects) <= _PROJECTS_NAMED else counted(len(projects), "project")


def heading(report: WeeklyReport) -> str:
    return "Reported failures" if report.totals.reports and not report.totals.total_jobs else "CI failures"


def period(report: WeeklyReport) -> str:
    first, last = report.monday, report.monday + timedelta(days=6)
    return f"{first.day} {first:%b} to {last.day} {last:%b %Y}"


def summary(report: WeeklyReport) -> list[str]:
    """Five lines: how much failed, how many problems that is, the largest, what changed, and the machines."""
    if not report.has_data:
        return [f"The lake has no job and no reported failure in {report.name}."]
    return [_volume(report), _problems(report), _largest(report), _changes(report), _machines(report)]


def cautions(report: WeeklyReport) -> list[str]:
    """Why the numbers may say less than they seem to."""
    said = []
    end = dates.parse_time(report.monday + timedelta(weeks=1))
    stale = [row["source"] for row in report.sources if row["outcome"] != "done" and _is_behind(row, end)]
    if report.totals.is_partial:
        said.append("This week is partial: it had not ended when its data was last pulled. Lower counts are no drop.")
    if stale:
        said.append(f"The last pull of {listed(stale)} did not finish, so data may be missing.")
    if report.totals.total_jobs and not report.has_rates:
        said.append("The lake has no passing jobs, so there are no failure rates: these are counts only.")
    elif report.has_data and not report.has_rates:
        said.append("The lake has reports but no jobs, so there are no failure rates: these are counts only.")
    return said


def change_size(change: Change) -> str:
    jobs = counted(change.failed_jobs, "failed trunk job")
    if change.trend == "fixed":
        parts = [f"no failure in {counted(change.total_jobs, 'trunk job')}"]
    elif change.rate is not None and change.failed_jobs:
        parts = [f"{change.failed_jobs:,} of {counted(change.total_jobs, 'trunk job')} ({percent(change.rate)})"]
    else:
        parts = [jobs] if change.failed_jobs or not change.reports else []
    if change.baseline_rate and change.trend in ("rising", "falling", "fixed"):
        parts.append(f"against {percent(change.baseline_rate)} in the weeks before")
    if change.reports:
        parts.append(counted(change.reports, "report"))
    return f"{platforms(change.backends)}: {', '.join(parts)}"


def onset(family: Family) -> str | None:
    found = family.onset
    if found is None:
        return None
    first_bad, last_good = ((found[key] or "unknown")[:10] for key in ("first_bad_commit", "last_good_commit"))
    said = f"Began {found['onset_at']:%Y-%m-%d} at commit {first_bad}; last good {last_good}."
    for part in ("driver", "toolkit"):
        before, after = found[f"{part}_before"], found[f"{part}_after"]
        if before and after and before != after:
            said += f" The {part} went from {before} to {after}."
    return said


def flakiness(family: Family) -> str | None:
    found = family.flakiness
    if found is None:
        return None
    if not found["retried"]:
        return f"Flaky: {counted(found['survived_jobs'], 'job')} hit it and went on."
    passed = f"{found['passed_on_retry']:,} of {counted(found['retried'], 'retried commit')} then passed"
    return f"{found['verdict'].capitalize()}: {passed}."


def gaps(source: Row) -> str:
    return ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in sorted(source["gaps"].items()))


def platforms(backends: Iterable[str]) -> str:
    wanted = set(backends)
    return listed([name for backend, name in PLATFORM_NAMES.items() if backend in wanted])


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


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
    said += f", against {earlier} the week before" if earlier and before.total_jobs else ""
    said += f", costing {counted(round(now.hours_lost), 'job hour')}." if now.hours_lost >= 1 else "."
    return said + (f" Users reported failures in {counted(now.reports, 'thread')}." if now.reports else "")


def _problems(report: WeeklyReport) -> str:
    families = by_family(report.ranking)
    verb = "Their logs show" if len(families) > report.totals.failed_jobs + report.totals.reports else "That is"
    said = f"{verb} {counted(len(families), 'distinct problem')}" if families else "No problem was identified"
    if families:
        said += f", on {platforms(row['platform'] for row in report.ranking).replace('Unknown', 'an unknown')}"
    if report.muted_families:
        said += f", besides {report.muted_families:,} muted"
    if unexplained := report.totals.unexplained_jobs:
        said += f". {counted(unexplained, 'failed job')} {'is' if unexplained == 1 else 'are'} unexplained"
    return said + "."


def _largest(report: WeeklyReport) -> str:
    families = by_family(report.ranking)
    if not families:
        return "There is no family to look at."
    family_id, incidents = next(iter(families.items()))
    size = sum(incidents.values())
    tied = sum(sum(each.values()) == size for each in families.values())
    if size == 1 and tied > 1:
        return "None of them was seen more than once this week."
    title = next(row["title"] for row in report.ranking if row["family_id"] == family_id)
    which = f"One of the {tied:,} largest" if tied > 1 else "The largest"
    return f"{which}, with {counted(size, 'incident')}, is {_quoted(title)} ({platforms(incidents)})."


def _changes(report: WeeklyReport) -> str:
    counts = Counter(change.trend for change in report.changes)
    if not counts:
        return "Nothing is new, and nothing changed by more than chance would explain."
    said = "Since last week: " + listed([f"{counts[trend]:,} {trend}" for trend in CHANGES if counts[trend]]) + "."
    first = report.changes[0]
    if first.trend in ("new", "returned", "rising"):
        said += f" Look first at {_quoted(report.families[first.family_id].summary.title)}."
    return said


def _machines(report: WeeklyReport) -> str:
    runners = list(dict.fromkeys(row["runner"] for row in report.suspect_runners))
    if not runners:
        return (
            "No runner stands out from its peers." if report.has_rates else "Runners cannot be compared without rates."
        )
    worst = report.suspect_runners[0]
    said = f"Runner {worst['runner']} looks faulty: one error fails {percent(worst['rate'])} of its jobs"
    said += f" and {percent(worst['peer_rate'])} of its peers'."
    return said + (f" {counted(len(runners) - 1, 'more runner')} to check." if len(runners) > 1 else "")


def _quoted(title: str) -> str:
    if len(title) > _TITLE_CHARS:
        title = title[:_TITLE_CHARS].rsplit(" ", 1)[0].removesuffix(" in").rstrip("…") + "…"
    return f"“{title}”"


def _is_behind(source: Row, end: datetime) -> bool:
    return bool(source["stored_through"] is None or source["stored_through"] < end)
