"""The words for how jobs and tests stand, and for the jobs that turned red, stayed red or recovered."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import filterfalse

from mining.analytics.jobs import MANY_JOBS, Break, JobChanges, hardware_of
from mining.present import phrases
from mining.present.sections import Sentence
from mining.records import Row
from mining.text.figures import counted, day, joined, minute

NO_CAUSE = "No cause found."
NO_JOBS = "No finished job on a trunk is stored."
NO_TESTS = "No test is known to have failed on a trunk."
JOB_PASSES = "job passes"
JOB_PASSES_MEANS = f"“{JOB_PASSES}” means that the job is green there, but no log shows that it ran the test."
MARKS = {".": "passed", "X": "failed", "v": "failed after another failure", "r": "passed on a rerun", "-": "no result"}
MARKS_IN_WORDS = f"The latest run is on the right: {joined(*(f'{mark} {MARKS[mark]}' for mark in 'Xvr-'))}."
# Worst first, with what each means.
STATES = {
    "broken": "red three times in a row or more",
    "failing": "red once or twice",
    "unknown": "red, but its passing runs are not stored",
    "flaky": "keeps changing between red and green",
    "passing": "green",
    "retired": "no longer has results",
}
_NAMED = 3
_NAME_CHARS = 70
_SHORT_COMMIT = 12


def job_name(row: Row) -> str:
    return phrases.job_name(row) or f"unnamed jobs of {row['project']}"


def states(counts: Mapping[str, int], noun: str) -> str:
    """As "12 jobs: 2 broken, 10 passing (and 3 retired)". Lists leave the retired out, so the total does too."""
    live = {state: counts[state] for state in STATES if state in counts and state != "retired"}
    retired = counts.get("retired")
    if retired and not live:
        return counted(retired, f"retired {noun}")
    each = joined(*(f"{count:,} {state}" for state, count in live.items()))
    return joined(counted(sum(live.values()), noun), each, between=": ") + (
        f" (and {retired:,} retired)" if retired else ""
    )


def standing(row: Row) -> str:
    """For a row of `job_health` or `test_health`."""
    failed = f"{row['failed_runs']:,} of {counted(row['runs'], 'run')} failed"
    if retried := row.get("retried_runs"):
        failed += f", and {retried:,} needed a rerun"
    if row["state"] == "retired":
        return f"No result since {day(row['last_run_at'])}; {failed}."
    if not row["red_streak"]:
        return f"{failed}." if row["failed_runs"] or retried else f"Green in {counted(row['runs'], 'run')}."
    since = f"since {day(row['red_since'])}"
    if row["state"] == "unknown":
        span = joined(
            *dict.fromkeys(map(day, (row["red_since"], row.get("last_failed_at") or row["last_run_at"]))),
            between=" to ",
        )
        return f"Red in {counted(row['red_streak'], 'stored run')}, {span}. Passing runs may be missing."
    if row["failed_runs"] == row["runs"]:
        return f"No known pass: red in {counted(row['red_streak'], 'run')} {since}."
    return joined(f"Red in {counted(row['red_streak'], 'run')} {since}", commits(row), between="; ") + "."


def commits(row: Row) -> str:
    good, bad = row["last_good_commit"], row["first_bad_commit"]
    return f"{good[:_SHORT_COMMIT]} had passed before" if good and good == bad else phrases.commit_range(row)


def cause_label(row: Row) -> str:
    """A green job's family is that of its recent failures, not of all that `standing` counts."""
    return "Cause:" if row["red_streak"] else "Recent cause:"


def cause(row: Row) -> str:
    """Empty where none of the latest runs failed: a cause is looked for only in those."""
    if row["family_id"]:
        return f"{row['family_id']} {phrases.shortened(row['title'], _NAME_CHARS)}" + " (muted)" * bool(row["is_muted"])
    return NO_CAUSE if {"X", "v"} & set(row["results"]) else ""


def in_a_cell(rows: Sequence[Row]) -> str:
    """How a job or test stands on one kind of hardware, from its rows there, the worst first."""
    own = [row["state"] for row in rows if not row.get("stands_in")]
    if not own:
        return JOB_PASSES
    count = own.count(own[0])
    return str(own[0]) if count == len(own) else f"{own[0]} in {count:,} of {len(own):,}"


def changes(found: JobChanges) -> Sentence | None:
    """As "55 trunk jobs are red (10 turned red, 45 stayed red). No cause found for 50 of them."."""
    new, first = len(found.turned_red), sum(map(_is_first_run, found.staying_red))
    old = len(found.staying_red) - first
    red = new + old + first
    if not (red or found.recovered):
        return None
    subject, are = counted(red, "trunk job"), "is" if red == 1 else "are"
    if not red:
        size = "No trunk job is red."
    elif red == new:
        size = f"{subject} turned red and {are} still red."
    elif red == old:
        size = f"{subject} {are} still red."
    elif red == first:
        size = f"{subject} {_failed_first_run(first)}."
    else:
        kinds = ((new, "turned red"), (old, "stayed red"), (first, _failed_first_run(first)))
        size = f"{subject} are red ({joined(*(count and f'{count:,} {did}' for count, did in kinds))})."
    recovered = found.recovered and f"{counted(len(found.recovered), 'other job' if red else 'job')} recovered."
    said = joined(size, no_cause_for([*found.turned_red, *found.staying_red]), recovered, between=" ")
    return Sentence(said, hint="See `failmine jobs`.")


def _is_first_run(job: Row) -> bool:
    return bool(job["red_runs"] == 1 and not job["passes_before"])


def _failed_first_run(jobs: int) -> str:
    return f"failed {'its' if jobs == 1 else 'their'} first known run"


def no_cause_for(jobs: Sequence[Row]) -> str:
    """Empty where each has one."""
    unexplained = sum(not job["family_id"] for job in jobs)
    if not unexplained:
        return ""
    return NO_CAUSE if unexplained == len(jobs) else f"No cause found for {unexplained:,} of them."


def break_title(found: Break) -> str:
    """As "70 jobs turned red on 2026-04-21 (CUDA 56, ROCm 14)". One job is named."""
    size = len(found.jobs)
    subject = named(found.jobs) if size == 1 else counted(size, "job")
    return joined(f"{subject} turned red on {day(found.began_at)}", _platforms(found.jobs), between=" ")


def break_facts(found: Break) -> list[Sentence]:
    """Its commit range, how much of it is left, its main causes and its first few jobs."""
    said = [
        Sentence(break_range(found), url=found.compare_url, link="Compare"),
        Sentence(break_progress(found)),
        Sentence(break_causes(found)),
        Sentence(f"Jobs: {named(found.jobs)}." if len(found.jobs) > 1 else ""),
    ]
    return [sentence for sentence in said if sentence.text]


def break_range(found: Break) -> str:
    between = commits({"last_good_commit": found.last_good_commit, "first_bad_commit": found.first_bad_commit})
    return f"Commits: {between}." if between else f"Began at {minute(found.began_at)} UTC; its runs name no commit."


def break_progress(found: Break) -> str:
    size, red, flaky = len(found.jobs), len(found.red_jobs), sum(job["was_flaky"] for job in found.jobs)
    left = (
        f"{red:,} {'is' if red == 1 else 'are'} still red."
        if red
        else "It is no longer red."
        if size == 1
        else "None is red now."
    )
    known = "It was flaky before." if size == 1 else f"{flaky:,} {'was' if flaky == 1 else 'were'} flaky before."
    return joined(red < size and left, flaky and known, between=" ")


def break_causes(found: Break, but: Collection[str] = ()) -> str:
    """`but` are the ids of families that have just been named."""
    causes, is_one = [each for each in found.causes if each.family_id not in but], len(found.jobs) == 1
    if not found.causes and not but:
        return NO_CAUSE
    main = [
        f"{family_id} {phrases.shortened(title, _NAME_CHARS)}" + ("" if is_one else f" ({counted(jobs, 'job')})")
        for family_id, title, jobs in causes[:_NAMED]
    ]
    more = len(causes) > _NAMED and counted(len(causes) - _NAMED, "more family", "more families")
    heading = ("Other cause" if but else "Cause") + "s" * (len(causes) > 1)
    unexplained = found.unexplained and f"No cause found in {counted(found.unexplained, 'job')}."
    return joined(causes and f"{heading}: {joined(*main, more, between='; ')}.", unexplained, between=" ")


def is_worth_a_line(found: Break) -> bool:
    """For a headline, which leaves the small breaks to its counts."""
    return len(found.jobs) >= MANY_JOBS


def red_from_the_start(jobs: Sequence[Row]) -> str:
    """For jobs that are new, or have a new name."""
    subject = joined(f"{counted(len(jobs), 'job')} {_failed_first_run(len(jobs))}", _platforms(jobs), between=" ")
    return f"{subject}: {named(jobs)}."


def staying_red(jobs: Sequence[Row], did: str = "stayed red") -> str:
    """For `JobChanges.staying_red`, or a part of it."""
    first, old = list(filter(_is_first_run, jobs)), list(filterfalse(_is_first_run, jobs))
    if len(old) > 1:
        subject = joined(f"{len(old):,} jobs {did}", _platforms(old), between=" ")
        said = f"{subject}, the oldest {_since(old)}"
    else:
        said = f"{named(old)} stayed red: {spell(old[0])}." if old else ""
    return joined(said, first and red_from_the_start(first), between=" ")


def how_long_red(jobs: Sequence[Row]) -> str:
    """Under a heading that has counted just these jobs."""
    return f"The oldest has been red {_since(jobs)}" if jobs[1:] else f"{named(jobs)}: {spell(jobs[0])}."


def _since(jobs: Sequence[Row]) -> str:
    never = sum(not job["passes_before"] for job in jobs)
    return joined(
        f"since {day(min(job['began_at'] for job in jobs))}: {named(jobs)}.",
        never == len(jobs) and "None has a known pass.",
        0 < never < len(jobs) and f"{never:,} of them {'has' if never == 1 else 'have'} no known pass.",
        between=" ",
    )


def recovered(jobs: Sequence[Row]) -> str:
    return f"{counted(len(jobs), 'job')} recovered: {named(jobs)}."


def stopped(jobs: Sequence[Row]) -> str:
    return f"{counted(len(jobs), 'job')} stopped running while red: {named(jobs)}."


def spell(row: Row) -> str:
    """How long a job of `JobChanges` has been red."""
    runs = f"{counted(row['red_runs'], 'run')} since {day(row['began_at'])}"
    return joined(runs, commits(row)) if row["passes_before"] else f"{runs}, with no known pass"


def named(jobs: Sequence[Row], most: int = _NAMED) -> str:
    """Names hold commas, so semicolons part them."""
    names = list(dict.fromkeys(phrases.shortened(job["job_name"] or job_name(job), _NAME_CHARS) for job in jobs))[:most]
    return joined(*names, len(jobs) > len(names) and f"and {len(jobs) - len(names):,} more", between="; ")


def hardware_of_row(row: Row) -> str:
    return hardware(hardware_of(row), row["backend"])


def hardware(kind: str, backend: str) -> str:
    """For what `hardware_of` gives."""
    if backend == "other" and kind.islower() and kind != backend:
        return phrases.platform(backend, kind)
    return "Unknown" if kind == "unknown" else phrases.platform(kind)


def _platforms(jobs: Iterable[Row]) -> str:
    counts = Counter(phrases.platform(job["backend"], job.get("accelerator")) for job in jobs)
    unknown = counts.pop(phrases.platform("unknown"), 0)
    if len(counts) + bool(unknown) == 1:
        return f"({joined(*counts)})" if counts else ""
    each = (f"{name} {count:,}" for name, count in counts.most_common())
    return f"({joined(*each, unknown and f'platform unknown {unknown:,}')})"
