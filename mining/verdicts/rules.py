"""Decides about one cause. Excusing a real fault is the worst error, so every doubt ends in `unknown`."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from mining.verdicts.records import Attempt, Label

# The chance that a flake fails as many attempts in a row as it did here: below these it is suspect, and then blamed.
_SUSPECT, _BLAMED = 0.1, 0.01
# A failure that the trunk has had for this many commits in a row is broken, even if it once was flaky.
_STREAK = 3
# Where other changes stand in for the trunk, one alone may have a fault or a base of its own.
_CHANGES = 2

EXCUSES: tuple[Label, ...] = ("broken_on_trunk", "flaky", "infrastructure")


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What the history says about one cause. A witness is the same job, on code that does not hold the change."""

    # Why no comparison can be made, such as a stale lake.
    obstacle: str | None = None
    # The log does not clearly say why the job failed.
    is_guess: bool = False
    is_in_test: bool = False
    is_infrastructure: bool = False
    # Such as running out of memory outside any test: the same words there may come from an unrelated fault.
    is_vague: bool = False
    # The change edits a file of the error's stack, or its test.
    is_touched: bool = False
    # No witness has the error.
    is_unseen: bool = False
    # No one witness has all the errors of this test or step.
    has_more_errors: bool = False

    # The trunk does not run the job. What follows says "trunk commit" for another author's change.
    is_among_changes: bool = False
    # Trunk commits, up to the base, that got far enough to show the failure.
    commits: int = 0
    # The last of them.
    baseline: Literal["failed", "clean"] | None = None
    baseline_job: Attempt | None = None
    # That commit is over a week old, and few have run since.
    is_trunk_quiet: bool = False
    # Trunk commits in a row, up to that one, that had it.
    streak: int = 0
    # The same test failed there, with errors that change from commit to commit, as when it reads unset memory.
    # This is a trunk job in which it failed with this one.
    error_varies: Attempt | None = None
    # The base itself did not show it, and the trunk's next commit differs from the baseline.
    changed_near_base: bool = False
    # Trunk jobs since the baseline failed without saying why, or too many never got that far.
    is_hidden_since: bool = False
    # The trunk's newest commit is clean.
    has_recovered: bool = False
    # The trunk broke after the base, and was still broken when the change's jobs began.
    later_on_trunk: Attempt | None = None
    # Since the trunk last ran the job, the latest changes of several authors all had it, or all did not.
    changes_failed: Attempt | None = None
    changes_passed: bool = False
    # The job on another change that this one is built on, if it had the error; and whether it got as far without.
    failed_below: Attempt | None = None
    passed_below: bool = False
    # The trunk commit that is asked about got as far without it in an earlier run.
    passed_before: Attempt | None = None
    # Of several jobs of one name, more have it here than at the baseline.
    has_spread_to_twin: bool = False

    # A witness that passed on retry, or one of many separate spells on the trunk.
    flake: Attempt | None = None
    # A witness from about the same time, or on the same runner.
    outage: Attempt | None = None
    # Of an attempt failing with it by chance.
    rate: float = 0
    attempts_here: int = 1

    # This change had it before anyone else, as when it was merged and then reverted.
    began_here: bool = False
    # Witnesses that are too few to excuse it, and too many to ignore.
    hint: Attempt | None = None
    # Jobs that had the error, and cannot excuse it: in another test, in another job, or caught.
    in_other_test: Attempt | None = None
    in_other_job: Attempt | None = None
    handled_on_trunk: Attempt | None = None
    # With no base to go by: a trunk job that had it just before the trunk recovered.
    lately_on_trunk: Attempt | None = None
    # The trunk's latest job, if the same test or step failed there with another error of the same kind.
    similar_on_trunk: Attempt | None = None
    # The last trunk job that had it, however long ago.
    last_on_trunk: Attempt | None = None


class Decision(NamedTuple):
    label: Label
    # A key of `sentences.REASONS`.
    reason: str
    witness: Attempt | None = None
    should_rebase: bool = False


def decide(evidence: Evidence) -> Decision:
    decision = _compared(evidence)
    # An unclear log excuses nothing. A test that the trunk passes is new, whatever its error.
    if evidence.is_guess and not (evidence.is_in_test and decision.label == "new"):
        return Decision("unknown", "unclear_log")
    return decision


def _compared(evidence: Evidence) -> Decision:
    if evidence.obstacle == "stale_lake":
        return Decision("unknown", evidence.obstacle)
    if _is_new_in_changed_file(evidence):
        is_clean = evidence.baseline == "clean"
        return Decision("new", "in_changed_file", evidence.baseline_job if is_clean else None)
    if evidence.obstacle and not evidence.failed_below:
        return Decision("unknown", evidence.obstacle)
    decision = _excuse(evidence) or _doubt(evidence) or _blame(evidence)
    objection = _objection(evidence, decision) if decision.label in EXCUSES else None
    witness = evidence.failed_below if objection == "failed_below" else decision.witness
    return Decision("unknown", objection, witness) if objection else decision


def _is_new_in_changed_file(evidence: Evidence) -> bool:
    """A full disk or a lost GPU shows in whatever code was running."""
    is_known = evidence.in_other_test or evidence.error_varies or evidence.failed_below or not evidence.is_unseen
    return evidence.is_touched and not is_known and not evidence.is_infrastructure


def _excuse(evidence: Evidence) -> Decision | None:
    is_at_base = evidence.baseline == "failed" and not evidence.changed_near_base
    is_at_base = is_at_base and (not evidence.is_among_changes or evidence.streak >= _CHANGES)
    by_chance = evidence.outage or evidence.flake
    if is_at_base and (evidence.streak >= _STREAK or not by_chance):
        label: Label = "infrastructure" if evidence.is_infrastructure else "broken_on_trunk"
        reason = "in_other_changes" if evidence.is_among_changes else "on_trunk"
        return Decision(label, reason, evidence.baseline_job, evidence.has_recovered and label != "infrastructure")
    if evidence.error_varies and not is_at_base and not evidence.changed_near_base:
        return Decision("broken_on_trunk", "error_varies", evidence.error_varies)
    if not by_chance:
        changes_failed = evidence.changes_failed
        label = "infrastructure" if evidence.is_infrastructure else "broken_on_trunk"
        return Decision(label, "in_latest_changes", changes_failed) if changes_failed else None
    chance = evidence.rate ** (evidence.attempts_here - 1)
    if chance < _SUSPECT and not is_at_base:
        is_blamed = chance < _BLAMED and evidence.baseline == "clean" and not evidence.is_infrastructure
        return Decision("new" if is_blamed else "unknown", "fails_every_attempt", by_chance)
    if evidence.outage:
        return Decision("infrastructure", "outage", evidence.outage)
    if evidence.is_vague and not is_at_base:
        return None if evidence.is_infrastructure else Decision("unknown", "too_generic", by_chance)
    return Decision("infrastructure" if evidence.is_infrastructure else "flaky", "comes_and_goes", by_chance)


def _objection(evidence: Evidence, excuse: Decision) -> str | None:
    """Why an excuse does not hold after all."""
    if evidence.began_here:
        return "began_here"
    if evidence.has_more_errors:
        return "more_errors"
    # What fails by chance elsewhere may fail every time here. What fails without the change fails whatever it edits.
    if excuse.label == "flaky" and evidence.failed_below:
        return "failed_below"
    if excuse.reason not in ("on_trunk", "in_other_changes", "in_latest_changes"):
        return "known_in_changed_file" if evidence.is_touched else None
    if evidence.passed_below:
        return "passed_below"
    if evidence.changes_passed:
        return "changes_passed"
    return "spread_to_twin" if evidence.has_spread_to_twin else None


def _doubt(evidence: Evidence) -> Decision | None:
    if evidence.failed_below:
        return Decision("unknown", "failed_below", evidence.failed_below)
    if evidence.handled_on_trunk:
        return Decision("unknown", "handled_on_trunk", evidence.handled_on_trunk)
    if evidence.changed_near_base:
        return Decision("unknown", "changed_near_base", evidence.baseline_job, evidence.has_recovered)
    if evidence.later_on_trunk and not evidence.began_here:
        return Decision("unknown", "later_on_trunk", evidence.later_on_trunk)
    if evidence.similar_on_trunk:
        return Decision("unknown", "similar_on_trunk", evidence.similar_on_trunk)
    if evidence.in_other_job:
        return Decision("unknown", "outage_elsewhere", evidence.in_other_job)
    if evidence.is_among_changes and (evidence.commits < _CHANGES or evidence.baseline != "clean"):
        return Decision("unknown", "few_other_changes", evidence.last_on_trunk)
    if evidence.baseline is None:
        return Decision("unknown", "trunk_not_exposed")
    if evidence.is_hidden_since:
        return Decision("unknown", "trunk_hidden", evidence.baseline_job)
    if evidence.lately_on_trunk:
        return Decision("unknown", "lately_on_trunk", evidence.lately_on_trunk, should_rebase=True)
    if evidence.is_infrastructure:
        return Decision("unknown", "lone_infrastructure")
    if evidence.passed_before:
        return Decision("unknown", "passed_before", evidence.passed_before)
    if evidence.hint:
        return Decision("unknown", "seen_elsewhere", evidence.hint)
    if evidence.in_other_test and evidence.is_unseen:
        return Decision("unknown", "in_other_test", evidence.in_other_test)
    return None


def _blame(evidence: Evidence) -> Decision:
    if evidence.is_among_changes:
        return Decision("new", "not_in_other_changes", evidence.baseline_job)
    if evidence.is_trunk_quiet:
        return Decision("new", "not_on_quiet_trunk", evidence.baseline_job)
    return Decision("new", "was_fixed" if evidence.last_on_trunk else "not_on_trunk", evidence.baseline_job)
