"""What the lake cannot tell, why, and what would supply it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from mining.records import Row
from mining.text.figures import joined

# Each reason, with its remedy if there is one.
REASONS = {
    "no_passes": ("no passing job is stored", "Pull or import the passing jobs too; they need no log."),
    "passes_to_come": ("the passing jobs are still being pulled", ""),
    "never_on_trunk": ("it was never seen on the trunk", ""),
    "not_run": ("its jobs have not run in a later week", "Run them again, or pull their later runs."),
    "retired": ("its jobs have stopped, or no longer finish", "If you know the fix, mark it as resolved."),
    "not_exposed": ("the later runs of its jobs stopped early, or left its tests out", "A full run would show it."),
    "not_accounted_for": (
        "later runs have other failures that could hide it",
        "A few runs that pass, or whose logs name every failure, would show it.",
    ),
    "too_little": ("there are too few jobs or reports to compare the weeks", ""),
    "reach_unknown": (
        "the later runs of its jobs failed too, and their logs do not say how far they got",
        "A few passing runs would show it.",
    ),
    "seen_rarely": ("it was too rare for its absence to mean anything", "If you know the fix, mark it as resolved."),
    "too_few_runs": ("its jobs have run too few times since", "More runs will show it."),
    "no_retries": ("no job that had it ran again on the same commit", "Retry a failed job."),
    "other_machines": ("the retries that passed ran on another machine", "Retry a failed job on the same machine."),
    "no_peers": ("no two runners run the same job", ""),
    "no_runners": ("the jobs do not name their runners", "An import can give each job's runner."),
    "no_jobs": ("there are no CI jobs", ""),
    "no_good_run": ("no earlier run is known to have been free of it", "Pull older runs, if there are any."),
    "never_ran_elsewhere": ("no job that could have it ran on another platform", ""),
    "not_tested_elsewhere": (
        "no log from another platform shows that its tests ran, so they may be skipped there",
        "A log from there that lists each test's result would show it.",
    ),
    "too_few": ("it is too rare to say that they are free of it", ""),
}


@dataclass(frozen=True)
class Gap:
    question: str
    # A key of REASONS.
    reason: str

    def __str__(self) -> str:
        return f"Cannot tell {self.question}: {why(self.reason)}."


def why(reason: str) -> str:
    return REASONS[reason][0]


def of_state(row: Row) -> Gap | None:
    return Gap("whether it is fixed", row["reason"]) if row["reason"] in REASONS else None


def of_flakiness(row: Row) -> Gap | None:
    return Gap("whether it is flaky", row["reason"]) if row["verdict"] == "unknown" else None


def of_runners(lacks: Collection[str | None]) -> Gap | None:
    reason = next((each for each in ("no_peers", "no_runners", "no_passes") if each in lacks), "no_jobs")
    return None if None in lacks else Gap("whether a runner is at fault", reason)


def of_onsets(rows: Sequence[Row]) -> Gap | None:
    return Gap("when it began", "no_good_run") if rows and not any(row["last_good_at"] for row in rows) else None


def of_scope(row: Row) -> Gap | None:
    return Gap("whether other platforms have it", row["scope"]) if row["scope"] in REASONS else None


def gathered(found: Iterable[Gap | None]) -> Iterator[str]:
    """A line for each reason, with every question that it leaves open."""
    questions: dict[str, list[str]] = {}
    for gap in dict.fromkeys(filter(None, found)):
        questions.setdefault(gap.reason, []).append(gap.question)
    for reason, (*others, last) in questions.items():
        asked = joined(joined(*others), last, between=", and ")
        yield joined(f"{asked[0].upper()}{asked[1:]}: {why(reason)}.", REASONS[reason][1], between=" ")
