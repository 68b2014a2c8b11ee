"""The words for each state, verdict, rate and reason why something cannot be told, wherever it is shown.

All is plain text, which each format escapes in its own way. A function takes a row of the view that it is named after.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime

from mining.analytics.connection import Row
from mining.dates import week_name
from mining.text.figures import counted, day, joined, minute, percent

EMPTY_LAKE = "The lake is empty. Fill it with `failmine run FOLDER_OR_URL`, or try `failmine demo`."
NO_PASSES = "no passing job is stored with its conclusion"
PASSES_TO_COME = "passing jobs are still being pulled"
MAY_BE_OLDER = "It does not fail on every commit, so its cause may be older than the first bad one."
SCOPE_MARKS = {"specific": "only here", "never_ran_elsewhere": "ran nowhere else"}
# In the order in which they are listed and coloured.
PLATFORMS = {
    "cuda": "CUDA",
    "rocm": "ROCm",
    "xpu": "XPU",
    "mps": "MPS",
    "other": "Other accelerator",
    "cpu": "CPU",
    "unknown": "Unknown",
}
# With fewer jobs, one job moves a percentage by more than five points.
FEWEST_FOR_PERCENT = 20

_WEB_URL = re.compile(r"https?://[^\s\x00-\x1f<>]+", re.IGNORECASE)
_ACCELERATORS = {"tpu": "TPU"}
_PLATFORMS_IN_A_SENTENCE = {"other": "another accelerator", "unknown": "an unknown platform"}
_TITLE_CHARS = 110
_SHORT_COMMIT = 12
_PACKAGES_NAMED = 5
_STATES = {
    "first_seen": "first seen in the last 7 days",
    "off_trunk": "seen in the last 7 days, but only on pull requests or other branches",
    "other_role": "seen in the last 7 days, but not as the cause of a failure",
    "recent": "seen in the last 7 days",
    "after_absence": "seen again after {absent}",
    "after_fix": "it had been fixed, and is back",
    "after_resolve": "it was marked as resolved, and has since failed on later code",
    "by_person": "marked so by a person, and not seen on later code",
    "clean_runs": "not seen for {quiet}, in {clean} that could have hit it",
    "undated": "none of its incidents has a date",
    "only_reports": "not reported for {quiet}",
}
_WHY_NOT_FIXED = {
    "never_on_trunk": "it was never seen on the trunk",
    "not_run": "no run of its jobs is stored from a later week",
    "not_exposed": "the later runs of its jobs stopped early, or left its tests out",
    "not_accounted_for": "later runs have failures that their logs do not name, which could hide it",
    "reach_unknown": "the later runs of its jobs failed too, and their logs do not say how far they got",
    "seen_rarely": "it was too rare for its absence to mean anything",
    "too_few_runs": "too few runs could have hit it since",
}
_WHY_NO_VERDICT = {
    "no_retries": "no job that had it ran again on the same commit",
    "no_passes": NO_PASSES,
    "other_machines": "{passed_elsewhere:,} of {retried:,} retries passed, but only on another machine",
}
_WHY_NO_RUNNERS = {
    "no_peers": "no two runners share a job",
    "no_runners": "the jobs do not name their runners",
    "no_passes": NO_PASSES,
}
_SCOPES = {
    "specific": "Specific to {backend}: jobs on other backends ran often enough to have hit it.",
    "never_ran_elsewhere": "Seen only on {backend}, but no job that could hit it ran on another backend.",
    "too_few": "Seen only on {backend}, but too rarely to say that other backends are free of it.",
}


def platform(name: str, accelerator: str | None = None) -> str:
    """A backend as its vendor spells it. Any other name, such as a GPU model's, stays as it is."""
    if name == "other" and accelerator:
        return _ACCELERATORS.get(accelerator, accelerator.capitalize())
    return PLATFORMS.get(name, name)


def platforms(backends: Iterable[str]) -> str:
    """To follow "on"."""
    wanted = set(backends)
    return listed([name for backend, name in (PLATFORMS | _PLATFORMS_IN_A_SENTENCE).items() if backend in wanted])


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


def share(part: int, whole: int, noun: str = "") -> str:
    """As "30 of 40 jobs (75%)", or with too few for a percentage as "3 of 4 jobs"."""
    counts = f"{part:,} of {counted(whole, noun)}" if noun else f"{part:,} of {whole:,}"
    return f"{counts} ({percent(part / whole)})" if whole >= FEWEST_FOR_PERCENT else counts


def state(row: Row) -> str:
    """For a row of `family_states` or of the queue."""
    quiet = period(row["quiet_days"] or 0)
    if why := _WHY_NOT_FIXED.get(row["reason"]):
        return f"Quiet: not seen for {quiet}. Cannot tell whether it is fixed: {why}."
    facts = {"quiet": quiet, "absent": period(row["absent_days"] or 0), "clean": counted(row["clean_jobs"], "run")}
    return f"{row['state'].capitalize()}: {_STATES[row['reason']].format(**facts)}."


def no_failures_now(family_id: str) -> str:
    return f"{family_id} has no failures now: its documents have changed, or newer rules read them differently."


def stale(source: str, through: datetime) -> str:
    return f"Stale: {source} is pulled only up to {minute(through)} UTC. Run `failmine pull`."


def period(days: int) -> str:
    if days < 14:
        return counted(days, "day")
    return counted(days // 7, "week") if days < 91 else counted(int(days / 30.4 + 0.5), "month")


def rate(row: Row) -> str:
    """With its 95% interval; empty where there is none."""
    if row["rate"] is None:
        return ""
    return f"{percent(row['rate'])} ({percent(row['rate_low'])[:-1]}-{percent(row['rate_high'])[:-1]})"


def no_rates(*, has_jobs: bool) -> str:
    return f"No rates: {NO_PASSES if has_jobs else 'reports have no attempts to be a share of'}."


def scope(row: Row) -> str:
    return _SCOPES.get(row["scope"], "").format(backend=row["backend"])


def trend_name(trend: str) -> str:
    return trend.replace("too_few", "too few to tell")


def week(row: Row, *, has_jobs: bool) -> str:
    """For a row of `family_weeks`."""
    attempts = row["total_jobs"] and f"{row['failed_jobs']:,} of {counted(row['total_jobs'], 'attempt')}"
    if row["rate"] is None:
        jobs = (row["failed_jobs"] and counted(row["failed_jobs"], "failed job")) or (attempts and "no failure")
    else:
        before = row["baseline_rate"] is not None and f"{percent(row['baseline_rate'])} before"
        jobs = f"{attempts} ({joined(percent(row['rate']), before)})"
    short = row["unexposed_jobs"] and f"{counted(row['unexposed_jobs'], 'run')} did not get as far as it strikes"
    counts = joined(jobs, short, row["reports"] and counted(row["reports"], "report"))
    nothing = "no job that has had it ran" if has_jobs else "no report"
    partial = " (partial)" * row["is_partial"]
    return f"{trend_name(row['trend'])} in {week_name(row['week'])}{partial}: {counts or nothing}"


def flakiness(row: Row) -> str:
    """For a row of `family_flakiness`."""
    passed = row["passed_on_retry"] + row["passed_elsewhere"]
    moved = row["passed_elsewhere"] and f"{row['passed_elsewhere']:,} of them only on another machine"
    retries = row["retried"] and joined(f"{passed:,} of {counted(row['retried'], 'retried job')} then passed", moved)
    survived = row["survived_jobs"] and f"{counted(row['survived_jobs'], 'job')} hit it and went on"
    streak = row["longest_streak"] > 1 and f"it failed {row['longest_streak']:,} trunk commits in a row"
    if row["verdict"] == "unknown":
        stored = row["longest_streak"] > 2 and f"It is in {row['longest_streak']:,} stored runs in a row."
        why = _WHY_NO_VERDICT[row["reason"]].format(**row)
        return joined(f"Cannot tell flaky from broken: {why}.", stored, between=" ")
    name = "Points to the machine" if row["verdict"] == "machine" else row["verdict"].capitalize()
    return f"{name}: {joined(row['verdict'] == 'broken' and streak, retries, survived)}."


def suspect_runner(row: Row) -> str:
    return (
        f"Suspect runner {row['runner']}: {row['failed_jobs']:,} of its {row['total_jobs']:,} attempts "
        f"({percent(row['rate'])}), against {percent(row['peer_rate'])} on its peers; last on {day(row['last_seen'])}."
    )


def no_suspect_runner(lacks: Collection[str | None]) -> str:
    """`lacks` are the values of `internal.runner_evidence` for the jobs in question."""
    if None in lacks:
        return "No runner stands out from its peers."
    why = next((words for reason, words in _WHY_NO_RUNNERS.items() if reason in lacks), "there are no jobs")
    return f"Cannot tell whether a runner is at fault: {why}."


def job_name(row: Row) -> str:
    """With the workflow and shard that set it apart from others of its name."""
    shard = row["shard"] and row["shard"] not in (row["job_name"] or "") and f"shard {row['shard']}"
    return joined(joined(row["workflow"], row["job_name"], between=" / "), shard)


def onset(row: Row) -> str:
    """For a row of `family_onsets`. Its `compare_url` is left to the caller."""
    place = joined(job_name(row) or row["project"], row["branch"], between=" on ")
    if row["last_good_at"]:
        facts = joined(commit_range(row) or f"last good run {minute(row['last_good_at'])}", *changes(row))
        return f"Began {minute(row['onset_at'])} in {place}: {facts}."
    commit = row["first_bad_commit"] and f"at {row['first_bad_commit'][:_SHORT_COMMIT]}"
    seen = joined(f"First seen {minute(row['onset_at'])} in {place}", commit)
    changed = (found := joined(*changes(row))) and f"Since the job's log before that, {found}."
    return joined(
        f"{seen}. Cannot tell when it began: no earlier run is known to have got that far.", changed, between=" "
    )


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
    began = f"Outbreak: {row['families']:,} families began together on {day(row['onset_at'])}"
    return joined(began, commit_range(row), between="; ") + "."
