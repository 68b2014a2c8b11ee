"""The words for each platform, state, verdict and rate, wherever it is shown.

All is plain text, which each format escapes in its own way. A function takes a row of the view that it is named after.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from mining.dates import week_name
from mining.present import gaps
from mining.records import Row
from mining.text.figures import counted, day, joined, minute, percent
from mining.text.job_names import shown_name

EMPTY_LAKE = "The lake is empty. Fill it with `failmine run FOLDER_OR_URL`, or try `failmine demo`."
SCOPE_MARKS = {"specific": "only here", "never_ran_elsewhere": "ran nowhere else"}
STATUS_ONLY = "log gives no reason"
FLAKINESS = {"flaky": "flaky", "broken": "broken", "machine": "points to the machine"}
# In the order in which they are listed and coloured.
PLATFORMS = {
    "cuda": "CUDA",
    "rocm": "ROCm",
    "xpu": "XPU",
    "mps": "MPS",
    "other": "Other accelerator",
    "cpu": "CPU",
    "unknown": "Unknown platform",
}
# With fewer jobs, one job moves a percentage by more than five points.
FEWEST_FOR_PERCENT = 20

_WEB_URL = re.compile(r"https?://[^\s\x00-\x1f<>]+", re.IGNORECASE)
_ACCELERATORS = {"tpu": "TPU"}
_TITLE_CHARS = 110
_SHORT_COMMIT = 12
_PACKAGES_NAMED = 5
_STATES = {
    "first_seen": "first seen in the last 7 days of data",
    "off_trunk": "seen in the last 7 days of data, but only on pull requests or other branches",
    "other_role": "seen in the last 7 days of data, but not as the cause of a failure",
    "recent": "seen in the last 7 days of data",
    "after_absence": "seen again after {absent}",
    "after_fix": "it had been fixed, and came back",
    "after_resolve": "it was marked as resolved, and has since failed on later code",
    "by_person": "someone marked it as resolved, and it has not caused a failure on later code",
    "clean_runs": "last seen on the trunk on {last}, and absent from {clean} that could have had it",
    "undated": "none of its incidents has a date",
    "only_reports": "not reported for {quiet}",
}
_UNSEEN = {"quiet": "not seen for {quiet}", "active": "not seen for {quiet}, but it may still be there"}


job_name = shown_name


def platform(name: str, accelerator: str | None = None) -> str:
    """A backend as its vendor spells it. Any other name, such as a GPU model's, stays as it is."""
    return joined(*_accelerators(accelerator)) if name == "other" and accelerator else PLATFORMS.get(name, name)


def platform_names(rows: Iterable[Row]) -> dict[str, str]:
    """The name of each row's platform, by its value."""
    return {row["platform"]: platform(row["platform"], row["accelerator"]) for row in rows}


def platform_meant(typed: str, names: Mapping[str, str]) -> str | None:
    """One of `platform_names`, by its value or its name, in any letter case."""
    meant = (value for value, name in names.items() if typed.casefold() in (value.casefold(), name.casefold()))
    return typed if typed in names else next(meant, None)


def platforms(backends: Iterable[str], accelerator: str | None = None) -> str:
    """To follow "on". `accelerator` names the backend `other`."""
    names = {backend: [name] for backend, name in PLATFORMS.items()}
    names |= {"other": _accelerators(accelerator) or ["another accelerator"], "unknown": ["an unknown platform"]}
    wanted = set(backends)
    return listed([name for backend, own in names.items() if backend in wanted for name in own])


def _accelerators(names: str | None) -> list[str]:
    return [_ACCELERATORS.get(each, each[:1].upper() + each[1:]) for each in (names or "").split(", ") if each]


def accelerators(rows: Iterable[Row]) -> str:
    """Those that the rows name, for `platform`."""
    return joined(*sorted({each for row in rows for each in (row["accelerator"] or "").split(", ")}))


def listed(words: Sequence[str]) -> str:
    return joined(joined(*words[:-1]), *words[-1:], between=" and ")


def shortened(text: str, most: int = _TITLE_CHARS) -> str:
    """Cut between words."""
    return text if len(text) <= most else text[:most].rsplit(" ", 1)[0].removesuffix(" in").rstrip("…") + "…"


def owner(name: str | None) -> str:
    return f"Owner: {shortened(name)}." if name else "No owner."


def web_url(url: str | None) -> str | None:
    """The URL if it is http or https. No other may become a link."""
    return url if url and _WEB_URL.fullmatch(url) else None


def share(part: int, whole: int, noun: str = "", verb: str = "") -> str:
    """As "30 of 40 jobs (75%)", or with too few for a percentage as "3 of 4 jobs"."""
    said = joined(f"{part:,} of", counted(whole, noun) if noun else f"{whole:,}", verb, between=" ")
    return f"{said} ({percent(part / whole)})" if whole >= FEWEST_FOR_PERCENT else said


def families(number: int, kind: str = "") -> str:
    return counted(number, f"{kind} family".strip(), f"{kind} families".strip())


def jobs_and_reports(jobs: int, reports: int) -> str:
    return joined(jobs and counted(jobs, "failed job"), reports and counted(reports, "report"), between=" and ")


def counts(kinds: Mapping[str, int]) -> str:
    """As "3 stored, 1 not wanted"."""
    ordered = sorted(kinds.items(), key=lambda each: (-each[1], each[0]))
    return joined(*(f"{count:,} {kind.replace('_', ' ')}" for kind, count in ordered))


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def state(row: Row, *, with_gap: bool = True) -> str:
    """For a row of `family_states` or of the queue."""
    facts = {
        "quiet": period(row["quiet_days"] or 0),
        "absent": period(row["absent_days"] or 0),
        "clean": counted(row["clean_jobs"], "later run"),
        "last": day(row["last_on_trunk"]),
    }
    gap = gaps.of_state(row)
    known = (_UNSEEN[row["state"]] if gap else _STATES[row["reason"]]).format(**facts)
    return joined(sentence(f"{row['state']}: {known}"), with_gap and gap, between=" ")


def known_before(first_seen: datetime | None, began_at: datetime) -> str:
    """For a family that is new only to the trunk or to a backend."""
    return (
        f"It was first seen elsewhere, on {day(first_seen)}." if first_seen and day(first_seen) < day(began_at) else ""
    )


def no_failures_now(family_id: str) -> str:
    return f"{family_id} has no failures now: its documents have changed, or newer rules read them differently."


def report_ending(row: Row) -> str:
    """How a linked report's thread stands, as "[closed, fixed]"."""
    ending = joined(row["state"], row["resolution"], row["duplicate_of"] and f"duplicate of {row['duplicate_of']}")
    return ending and f"[{ending}]"


def stale(source: str, through: datetime) -> str:
    return f"The source {source} is stale: it is pulled only up to {minute(through)} UTC. Run `failmine pull`."


def period(days: int) -> str:
    if days < 14:
        return counted(days, "day")
    return counted(days // 7, "week") if days < 91 else counted(int(days / 30.4 + 0.5), "month")


def rate(row: Row) -> str:
    """With its 95% interval; or the counts, where they are too few for that. Empty where there is no rate."""
    if row["rate"] is None or row["total_jobs"] < FEWEST_FOR_PERCENT:
        return short_rate(row)
    return f"{percent(row['rate'])} ({percent(row['rate_low'])[:-1]}-{percent(row['rate_high'])[:-1]})"


def short_rate(row: Row) -> str:
    if row["rate"] is None:
        return ""
    is_few = row["total_jobs"] < FEWEST_FOR_PERCENT
    return share(row["failed_jobs"], row["total_jobs"]) if is_few else percent(row["rate"])


def trend_name(trend: str) -> str:
    return "too few to tell" if trend == "too_few" else trend


def week(row: Row, *, has_jobs: bool) -> str:
    """For a row of `family_weeks`. A fix is no news of the week, so its date is left to the family's state."""
    if row["rate"] is None:
        jobs = counted(row["failed_jobs"], "failed job") if row["failed_jobs"] else row["total_jobs"] and "no failure"
    else:
        is_enough = row["total_jobs"] >= FEWEST_FOR_PERCENT and row["baseline_rate"]
        before = is_enough and f"against {percent(row['baseline_rate'])} before"
        jobs = joined(share(row["failed_jobs"], row["total_jobs"], "attempt"), before)
    short = row["unexposed_jobs"] and f"{counted(row['unexposed_jobs'], 'other run')} stopped too early to tell"
    blind = row["unaccounted_jobs"] and f"{counted(row['unaccounted_jobs'], 'run')} cannot rule it out"
    said = joined(jobs, row["reports"] and counted(row["reports"], "report"), blind, short, between="; ")
    nothing = "no run of its jobs is stored" if has_jobs else "no report"
    is_told = row["trend"] == "falling" or (row["trend"] != "too_few" and row["failed_jobs"] + row["reports"] > 0)
    trend = is_told and f"{trend_name(row['trend'])} in"
    when = joined(trend, week_name(row["week"]), row["is_partial"] and "so far", between=" ")
    return f"{when}: {said or nothing}"


def flakiness(row: Row, *, with_gap: bool = True) -> str:
    """For a row of `family_flakiness`."""
    passed = row["passed_on_retry"] + row["passed_elsewhere"]
    moved = row["passed_elsewhere"] and f"{row['passed_elsewhere']:,} of them only on another machine"
    retries = row["retried"] and joined(f"{passed:,} of {counted(row['retried'], 'retried job')} then passed", moved)
    survived = row["survived_jobs"] and f"{counted(row['survived_jobs'], 'job')} had the error and went on"
    streak = row["longest_streak"] > 1 and f"it has failed as many as {row['longest_streak']:,} trunk commits in a row"
    if gap := gaps.of_flakiness(row):
        stored = row["longest_streak"] > 2 and f"Its longest streak is {row['longest_streak']:,} stored runs in a row."
        return joined(retries and sentence(retries), stored, with_gap and gap, between=" ")
    flaps = row["reason"] == "flapping" and "it keeps coming and going from commit to commit"
    facts = joined(row["verdict"] == "broken" and streak, flaps, retries, survived, between="; ")
    return sentence(f"{FLAKINESS[row['verdict']]}: {facts}")


def suspect_runner(row: Row, title: str | None = None) -> str:
    """`title` is the family's, for where nothing else names it."""
    attempts = share(row["failed_jobs"], row["total_jobs"], "attempt")
    failure = f"“{shortened(title)}”" if title else "this failure"
    return (
        f"Suspect runner {row['runner']}: it had {failure} in {attempts}, "
        f"against {percent(row['peer_rate'])} on other runners; last on {day(row['last_seen'])}."
    )


def no_suspect_runner(lacks: Collection[str | None]) -> str:
    """`lacks` are the values of `internal.runner_evidence` for the jobs in question."""
    return str(gaps.of_runners(lacks) or "No runner fails more than the others that run the same jobs.")


def missing(gap: str, log_statuses: Mapping[str, int]) -> str:
    """What keeps a failed job from being fully explained."""
    if gap == "unexplained":
        return "no cause found" if set(log_statuses) == {"stored"} else f"no cause found (logs: {counts(log_statuses)})"
    return STATUS_ONLY if gap == "status_only" else "some failures are not named"


def onset(row: Row, *, with_gap: bool = True, other_jobs: int = 0) -> str:
    """For a row of `family_onsets`, and others that began like it. Its `compare_url` is left to the caller."""
    jobs = joined(job_name(row) or row["project"], other_jobs and counted(other_jobs, "other job"), between=" and ")
    place = joined(jobs, row["branch"], between=" on ")
    if row["last_good_at"]:
        facts = joined(commit_range(row) or f"last good run {minute(row['last_good_at'])}", *changes(row))
        return f"{'Came back' if row['came_back'] else 'Began'} {minute(row['onset_at'])} in {place}: {facts}."
    commit = row["first_bad_commit"] and f"at {row['first_bad_commit'][:_SHORT_COMMIT]}"
    seen = joined(f"{'Came back' if row['came_back'] else 'First seen'} {minute(row['onset_at'])} in {place}", commit)
    changed = (found := joined(*changes(row))) and f"Since the job's previous log, {found}."
    return joined(f"{seen}.", changed, with_gap and gaps.of_onsets([row]), between=" ")


def commit_range(row: Row) -> str:
    good, bad = ((row[name] or "")[:_SHORT_COMMIT] for name in ("last_good_commit", "first_bad_commit"))
    return joined(good and f"last good {good}", bad and f"first bad {bad}")


def changes(row: Row) -> Iterator[str]:
    """What differs between the logs on the two sides of an onset."""
    for name in ("image", "driver", "toolkit", "framework"):
        before, after = row[f"{name}_before"], row[f"{name}_after"]
        if before and after and before != after:
            yield f"{name} changed from {before} to {after}"
    if packages := row["package_changes"]:
        more = len(packages) > _PACKAGES_NAMED and f"{len(packages) - _PACKAGES_NAMED:,} more"
        yield f"packages changed ({joined(*packages[:_PACKAGES_NAMED], more, between='; ')})"


def outbreak(row: Row) -> str:
    """For a row of `outbreaks`. Its `compare_url` is left to the caller."""
    return f"Outbreak: {began_together(row)}"


def began_together(row: Row) -> str:
    began = f"{row['families']:,} families began together on {day(row['onset_at'])}"
    return joined(began, commit_range(row), between="; ") + "."
