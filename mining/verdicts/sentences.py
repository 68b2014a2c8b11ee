"""Every sentence of a verdict. Only `shortened` text comes from logs; a caller escapes it for where it goes."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, get_args

from mining.text.cells import terminal_text
from mining.text.figures import counted
from mining.verdicts.records import Attempt, Cause, Finding, Label, Verdict

LABELS: dict[Label, str] = {
    "new": "New",
    "unknown": "Cannot tell",
    "broken_on_trunk": "Broken on trunk",
    "flaky": "Flaky",
    "infrastructure": "Infrastructure",
    "allowed": "Allowed to fail",
}

_CLEAN, _SAME = "Without this error", "Same error"
_RUN_AGAIN = "Run the job again."

# Each reason's sentence, and what its witness is.
REASONS: dict[str, tuple[str, str]] = {
    # New
    "not_on_trunk": ("The trunk got just as far without this error. {share}.", _CLEAN),
    "not_in_other_changes": (
        "Other authors' changes got just as far without this error. {share}.",
        _CLEAN,
    ),
    "not_on_quiet_trunk": (
        "The trunk got just as far without this error. That was over a week ago, so the machines may have changed too.",
        _CLEAN,
    ),
    "in_changed_file": (
        "This error is in a file that the change edits, and the job has not had it without this change.",
        _CLEAN,
    ),
    "was_fixed": ("The trunk had this error, but it was fixed before this change was made. {share}.", _CLEAN),
    "fails_every_attempt": (
        "This error is a known flake, but {attempts} in a row had it here, which is too many for chance. {share}.",
        _SAME,
    ),
    # Excused
    "on_trunk": ("The trunk had the same error on {streak} before this change.", "Witness"),
    "in_other_changes": (
        "The latest changes of {authors} all have the same error.",
        "Witness",
    ),
    "in_latest_changes": (
        "The latest changes of several other authors all have the same error. The trunk has not run the job since.",
        "Witness",
    ),
    "error_varies": (
        "The same test fails on the trunk, sometimes with this error and sometimes with others.",
        "Witness",
    ),
    "comes_and_goes": (
        "This error also comes and goes without this change. {share}{others}. A retry that passes would confirm it.",
        "Witness",
    ),
    "outage": (
        "Another run of this job had the same error at about the same time, or on the same runner. "
        "A retry that passes would confirm it.",
        "Witness",
    ),
    "allowed": ("The pipeline passes even if this job fails.", ""),
    # Cannot tell, for want of a log
    "outside_jobs": ("The run failed outside its jobs, as in its configuration or a pipeline that it triggered.", ""),
    "no_log": ("The job's log is missing or has expired.", ""),
    "not_mined": ("The job's log has not been mined yet: run `failmine mine`.", ""),
    "old_rules": (
        "An older release mined this log, and may have missed errors. `failmine status` says how to mend that.",
        "",
    ),
    "unexplained": ("The log does not say why the job failed.", ""),
    "unaccounted": ("More may have failed in this job than its errors explain.", ""),
    "unclear_log": ("The log does not clearly say why the job failed. This line is only the likeliest.", ""),
    "log_cut": ("The log is longer than limits.log_bytes, and its middle was not read.", ""),
    "undecoded": ("Part of the log is not valid text, so a failure may have been missed.", ""),
    "too_many_failures": ("The log has more failures than limits.failures_per_document.", ""),
    "timed_out": ("The job timed out before it could finish.", ""),
    # Cannot tell, for want of a trunk
    "stale_lake": ("The lake has no recent jobs of the trunk: run `failmine run`.", ""),
    "never_on_trunk": (
        "The lake has no recent run of this job on this hardware, from the trunk or another author.",
        "",
    ),
    "few_other_changes": (
        "Other authors' changes are too few, or their results too mixed, to judge by. {share}.",
        _SAME,
    ),
    "which_job": (
        "The log could be from several jobs, and only some of them are known to have this error. "
        "Name the job, or ask about its run.",
        _SAME,
    ),
    "trunk_not_exposed": ("No recent job on the trunk is known to have got this far.", ""),
    "trunk_hidden": (
        "The trunk's latest jobs stopped earlier or have unexplained failures, so they could have this error too.",
        "Last without this error",
    ),
    # Cannot tell, for mixed evidence
    "changed_near_base": (
        "This error began or ended on the trunk close to the base commit, which has no result of its own.",
        "Before the base",
    ),
    "lately_on_trunk": ("The trunk had this error recently, and this change's base commit is not known.", _SAME),
    "later_on_trunk": (
        "The trunk had this error when the job began, but not on the commit that this change is compared with. "
        "The job may have tested newer code, or a dependency may have changed.",
        _SAME,
    ),
    "changes_passed": (
        "The trunk had this error, but may have been fixed: other authors' changes have since run without it.",
        _SAME,
    ),
    "passed_before": (
        "An earlier run of this commit did not have the error, so it comes by chance or from outside the code.",
        _CLEAN,
    ),
    "failed_below": ("This change is built on another one, which has the same error and is not on the trunk.", _SAME),
    "passed_below": ("This error is known, but the change that this one is built on does not have it.", _SAME),
    "spread_to_twin": ("Several jobs share this name, and more of them have the error here than elsewhere.", _SAME),
    "many_at_once": (
        f"This error is a known flake, but here it failed far more jobs or tests at once than elsewhere. {_RUN_AGAIN}",
        _SAME,
    ),
    "similar_on_trunk": ("The same test or step also fails on the trunk, but its error is different.", "Similar error"),
    "handled_on_trunk": ("The trunk prints this error too, but does not fail because of it.", _SAME),
    "began_here": (
        "Others have this error too, but this change had it first. They may be built on it, or it was merged before.",
        _SAME,
    ),
    "more_errors": ("This error is known, but no other run had all the errors that come with it here.", _SAME),
    "known_in_changed_file": (
        f"This error also happens by chance, but the change edits a file that it comes from. {_RUN_AGAIN}",
        _SAME,
    ),
    "in_other_test": (f"This error is known from another test, but not from this one. {_RUN_AGAIN}", _SAME),
    "too_generic": ("The same message appears without this change, but many different faults end in it.", _SAME),
    "outage_elsewhere": (
        f"Other jobs had this error at about the same time, so it may be an outage. {_RUN_AGAIN}",
        _SAME,
    ),
    "lone_infrastructure": (
        f"This looks like a machine or network fault, but nothing shows an outage. {_RUN_AGAIN}",
        "",
    ),
    "seen_elsewhere": (
        f"This error also happens without this change, but is not clearly a flake, nor broken at the base. "
        f"{{share}}{{others}}. {_RUN_AGAIN}",
        _SAME,
    ),
}
REBASE = "The trunk has since recovered: rebase."
NOT_RETRIED = "The job was retried, but the retry did not get as far as this failure."

# Whatever the size of the change, a verdict lists at most this many findings of each kind.
MOST_FINDINGS: dict[Label, int] = dict.fromkeys(LABELS, 3) | {"new": 15, "unknown": 8}
_TEXT_CHARS = 200
_UNFINISHED_NAMED = 5


class Group(NamedTuple):
    """The findings of one kind, under a heading that counts them all."""

    label: Label
    heading: str
    shown: Sequence[Finding]
    # A line for those that are not shown.
    rest: str | None


def headline(verdict: Verdict) -> str:
    if not verdict.change:
        return "This log's job passed." if verdict.passed_jobs else "Cannot tell: the lake has no job of this change."
    if verdict.answer == "passed" and verdict.jobs:
        allowed = counted(len(verdict.jobs), "job")
        return f"No required job is red: {verdict.passed_jobs:,} passed, and the pipeline allows {allowed} to fail."
    if verdict.answer == "passed":
        return f"No job is red: {counted(verdict.passed_jobs, 'job')} passed."
    if verdict.answer == "unknown" and all(job.answer != "unknown" for job in verdict.jobs):
        so_far = "No failure so far is this change's." if verdict.jobs else "No job is red so far."
        return f"Cannot tell yet: no result from {counted(len(verdict.unfinished_jobs), 'job')}. {so_far}"
    if len(verdict.jobs) == len(verdict.findings) == 1 and not verdict.findings[0].example.cause:
        return f"Cannot tell. {reason(verdict.findings[0])}"
    if len(verdict.jobs) > 1:
        answers: Counter[str] = Counter(job.answer for job in verdict.jobs)
        told = {"new": "with something new", "unknown": "unknown", "excused": "excused", "allowed": "allowed to fail"}
        parts = [f"{answers[answer]:,} {words}" for answer, words in told.items() if answers[answer]]
        counts = f"of {len(verdict.jobs):,} red jobs, {', '.join(parts)}"
    else:
        sizes = [(label, _failures(of)) for label in LABELS if (of := _of(verdict, label))]
        counts = ", ".join(f"{size:,} {label.replace('_', ' ')}" for label, size in sizes)
        counts = f"of {counted(_failures(verdict.findings), 'failure')}, {counts}"
    opening = {"new": "Probably this change", "unknown": "Cannot tell", "excused": "Not this change"}[verdict.answer]
    return f"{opening}: {counts}."


def groups(verdict: Verdict, *, in_full: bool = False, at_most: int | None = None) -> list[Group]:
    """The new ones first. `at_most` lowers how many of each kind are shown."""
    found = []
    for label in get_args(Label):
        if findings := _of(verdict, label):
            most = len(findings) if in_full else min(MOST_FINDINGS[label], at_most or len(findings))
            rest = findings[most:] and f"and {_sized(findings[most:], 'more ')}"
            found.append(Group(label, f"{LABELS[label]}: {_sized(findings)}", findings[:most], rest or None))
    return found


def reason(finding: Finding) -> str:
    """Why it has its verdict, and what to do. The counts are those of its first test."""
    example = finding.example
    compared = counted(example.trunk_commits, "other change" if example.is_among_changes else "trunk commit")
    sentence = REASONS[example.reason][0].format(
        share=f"The error is in {example.trunk_failed:,} of {compared}",
        others=f", and in {counted(example.other_changes, 'other change')}" if example.other_changes else "",
        authors=counted(example.streak, "other author"),
        streak=f"its last {example.streak:,} tested commits" if example.streak > 1 else "its last tested commit",
        attempts=counted(example.attempts_here, "attempt"),
    )
    said = [sentence, REBASE * finding.should_rebase, NOT_RETRIED * example.job.has_later_attempt]
    return " ".join(filter(None, said))


def witness_role(finding: Finding) -> str:
    return REASONS[finding.example.reason][1]


def described(attempt: Attempt) -> str:
    """Its change and time, in words that are safe anywhere."""
    where = "the trunk" if attempt.is_trunk else "another change"
    if attempt.pull_request:
        where = f"pull request {attempt.pull_request}"
    return f"{where}, {attempt.created_at:%Y-%m-%d %H:%M}"


def error(cause: Cause) -> str:
    return shortened(": ".join(filter(None, (cause.error.file, cause.error_type, cause.message))))


def notes(verdict: Verdict, literal: Callable[[str], str] = str) -> list[str]:
    """What was compared, and what the verdict leaves open. `literal` writes the text that came from outside."""
    change, said = verdict.change, []
    if change and change.commit:
        said.append(f"This is about commit {literal(shortened(change.commit, 10, ''))}.")
    if change and any(job.answer != "allowed" for job in verdict.jobs):
        base = literal(shortened(change.base_commit or "", 10, ""))
        known = min(filter(None, (change.known_through, change.started_at)))
        trunk = f"the trunk ({literal(shortened(change.trunk, 100))})" if change.trunk else "the trunk"
        among_changes = {one.example.is_among_changes for one in verdict.findings if one.example.cause}
        if True in among_changes:
            said.append("Where no trunk is known to run a job, it was compared with other authors' changes.")
        if among_changes != {True} and change.base_at:
            said.append(f"Compared with its base, {base}.")
        elif among_changes != {True}:
            said.append(f"Compared with {trunk} as of {known:%Y-%m-%d %H:%M} UTC.")
            said += [f"The lake has no trunk job of its base, {base}."] if base else []
    if verdict.nearest_job_names:
        nearest = "; ".join(literal(shortened(name)) for name in verdict.nearest_job_names)
        said.append(f"No job has exactly that name. The nearest: {nearest}.")
    if early := sum(job.stopped_early and answer == "excused" for job, answer in verdict.jobs):
        said.append(f"{counted(early, 'excused job')} stopped early. What did not run may hide a fault.")
    if verdict.passed_on_retry:
        said.append(f"{counted(verdict.passed_on_retry, 'job')} passed only on retry.")
    return [*said, *_unfinished(verdict.unfinished_jobs, literal)]


def _unfinished(jobs: Sequence[Attempt], literal: Callable[[str], str]) -> Iterator[str]:
    for heading, is_cancelled in (("Cancelled", True), ("Still running or waiting", False)):
        names = [job.job_name or job.external_id for job in jobs if (job.conclusion == "cancelled") == is_cancelled]
        if shown := [literal(shortened(name, 100)) for name in names[:_UNFINISHED_NAMED]]:
            yield f"{heading}: {listed(shown, len(names))}."


def listed(shown: Sequence[str], total: int) -> str:
    return ", ".join(shown) + (f" and {total - len(shown):,} more" if total > len(shown) else "")


def shortened(text: str, most: int = _TEXT_CHARS, mark: str = "...") -> str:
    """One bounded line. GitHub's runner obeys `##[command]` anywhere in a line that a step prints."""
    line = terminal_text(" ".join(text[: 4 * most].split())).replace("##[", "## [")
    return line if len(line) <= most else line[: most - len(mark)] + mark


def _of(verdict: Verdict, label: Label) -> list[Finding]:
    return [finding for finding in verdict.findings if finding.label == label]


def _failures(findings: Sequence[Finding]) -> int:
    return sum(len(finding.judgements) for finding in findings)


def _sized(findings: Sequence[Finding], more: str = "") -> str:
    failures = _failures(findings)
    causes = counted(len(findings), f"{more}cause")
    return f"{causes} ({failures:,} failures)" if failures > len(findings) else causes
