"""What a verdict is asked about, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from mining.records import Role, Stage

# In the order that they are shown. The third to the fifth excuse a cause, and the last needs no excuse.
Label = Literal["new", "unknown", "broken_on_trunk", "flaky", "infrastructure", "allowed"]
Answer = Literal["new", "unknown", "excused", "passed"]
EXIT_CODES: dict[Answer, int] = {"passed": 0, "excused": 0, "new": 3, "unknown": 4}

_STAGES: dict[Stage | None, int] = {stage: number for number, stage in enumerate(get_args(Stage))}
# Two runs that began closer together than this, and whose lengths are not known, ran side by side.
_SHORTEST_RUN = timedelta(minutes=5)


@dataclass(frozen=True, kw_only=True)
class Question:
    """Which change is meant. A commit may be the start of its id."""

    project: str | None = None
    job: str | None = None
    workflow: str | None = None
    pull_request: int | None = None
    run: str | None = None
    commit: str | None = None
    base: str | None = None
    # Only jobs created before this count.
    at: datetime | None = None
    # The change's files, from the repository's root. None: as the service stated them.
    changed: Sequence[str] | None = None


class Hardware(NamedTuple):
    """None is unknown, and so is a backend that only wording speaks for."""

    backend: str | None = None
    gpu_arch: str | None = None
    gpu_model: str | None = None
    os: str | None = None

    def differs_from(self, other: "Hardware") -> bool:
        return any(ours and theirs and ours != theirs for ours, theirs in zip(self, other, strict=True))


class Error(NamedTuple):
    """Two failures are the same error if all of this is equal."""

    # None where the lake has no family for it.
    family_id: str | None
    # The message's first line, without what differs from run to run.
    words: str
    error_type: str | None
    # The versions, host names, addresses and codes in it.
    details: frozenset[str]
    # Only for what a compiler or linter found.
    file: str | None
    test: str | None
    # Only outside tests.
    step: str | None

    @property
    def anywhere(self) -> "Error":
        """The same in whatever test or step."""
        return self._replace(test=None, step=None)


@dataclass(frozen=True, kw_only=True)
class Cause:
    """One reason why a job is red."""

    error: Error
    title: str
    category: str
    is_gpu: bool
    error_type: str | None
    message: str
    error_line: int
    test_id: str | None
    step: str | None
    stage: Stage | None
    suite: str | None
    # Whether a call site helps to tell its family from others.
    has_call_site: bool
    # The log does not clearly say why the job failed.
    is_guess: bool
    # A compiler or linter found it.
    is_finding: bool = False
    # How many findings, or checks of its test, gave this error. A witness has at least as many.
    times: int = 1
    counts_repeats: bool = False
    # The errors that followed from it, in whatever test. A witness has those too.
    followers: frozenset[Error] = frozenset()
    # Those of its stack.
    files: tuple[str, ...] = ()
    # It is in no test, and may be in a step that is skipped once a test has failed.
    is_after_tests: bool = False


@dataclass(frozen=True, kw_only=True, slots=True)
class Attempt:
    """A job attempt in the lake."""

    document_id: str
    external_id: str
    url: str | None
    # The same for attempts of the same job.
    job: str
    job_name: str | None
    workflow: str | None
    shard: str | None
    runner: str | None
    runner_labels: tuple[str, ...]
    hardware: Hardware
    created_at: datetime
    # For the trunk, when any job first tested its code: this one may have waited for a build or a runner.
    pushed_at: datetime
    duration_s: float | None
    attempt: int | None
    conclusion: str | None
    is_trunk: bool
    # Whether a pull request or a merge queue started it, and not a push.
    is_proposal: bool
    event: str | None
    run_id: str | None
    commit: str | None
    branch: str | None
    pull_request: int | None
    author: str | None
    base_commit: str | None
    target_branch: str | None
    # It passed, or its causes cover all that its log counts as failed.
    is_accounted_for: bool
    stage_reached: Stage | None
    tests_finished: bool | None
    suites_ran: frozenset[str] | None
    # The step and category of each of its causes.
    failed_in: frozenset[tuple[str | None, str]]

    @property
    def code(self) -> str:
        """The same for attempts on the same code."""
        return self.commit or self.run_id or self.document_id

    @property
    def order(self) -> tuple[datetime, int]:
        # Some services give all of a run's attempts one time.
        return self.created_at, self.attempt or 0

    def follows(self, other: "Attempt") -> bool:
        """Whether it ran in the other's stead, later, as `internal.is_retry` has it.

        Two jobs of one name in one run are two jobs.
        """
        if (self.job, self.commit, self.is_proposal) != (other.job, other.commit, other.is_proposal):
            return False
        if self.run_id == other.run_id and (self.run_id or self.attempt != other.attempt):
            return (self.attempt or 1) > (other.attempt or 1)
        length = timedelta(seconds=other.duration_s) if other.duration_s else _SHORTEST_RUN
        return self.created_at >= other.created_at + length

    def is_twin_of(self, other: "Attempt") -> bool:
        """Whether they are jobs of one name in one attempt of a run."""
        is_same_run = self.run_id is not None and (self.run_id, self.attempt) == (other.run_id, other.attempt)
        return is_same_run and self.job == other.job

    def reached(self, cause: Cause, *, in_its_suite: bool = True) -> bool:
        """Whether it got far enough that its log would show this error, had it happened."""
        if not self.is_accounted_for:
            return False
        if in_its_suite and cause.suite is not None and self.suites_ran is not None:
            return cause.suite in self.suites_ran
        if self.conclusion == "success":
            return True
        if (cause.is_finding or cause.is_after_tests) and cause.step and (cause.step, cause.category) in self.failed_in:
            return True
        is_further = _STAGES.get(self.stage_reached, -1) > _STAGES.get(cause.stage, len(_STAGES))
        return not cause.is_after_tests and (is_further or bool(self.tests_finished))


class Passage(NamedTuple):
    """The lines of an error that a verdict weighs, or that its job got over."""

    first: int
    last: int
    error_line: int
    test: str | None
    format: str
    role: Role


class Log(NamedTuple):
    text: str
    passages: Sequence[Passage]


@dataclass(frozen=True, kw_only=True)
class RedJob:
    """The job that is asked about: a pasted log, or an attempt of a job in the lake."""

    name: str | None
    workflow: str | None
    hardware: Hardware
    causes: Sequence[Cause]
    # What keeps `causes` from being the whole story, as a reason of `sentences.REASONS`.
    gap: str | None
    # What its log counts as failed and no cause covers, in words.
    unaccounted: str | None = None
    # Whether it stopped before its tests had all run.
    stopped_early: bool = False
    is_allowed_to_fail: bool = False
    stored: Attempt | None = None
    pasted: Log | None = None
    # The change's finished attempts of this job, oldest first.
    attempts: Sequence[Attempt] = ()
    # Its earlier attempts on this commit, each with just the failures that no retry got as far as.
    not_retried: Sequence["RedJob"] = ()
    has_later_attempt: bool = False

    @cached_property
    def errors(self) -> frozenset[Error]:
        return frozenset(cause.error for cause in self.causes)

    @cached_property
    def tests(self) -> frozenset[str | None]:
        return frozenset(error.test for error in self.errors)


@dataclass(frozen=True, kw_only=True)
class Change:
    """The code that is asked about."""

    project: str
    pull_request: int | None
    commit: str | None
    # All its pushes, and all their jobs.
    commits: frozenset[str]
    document_ids: frozenset[str]
    branch: str | None
    author: str | None
    changed_paths: Sequence[str]
    # Those that were stated for an earlier push, where this one states none.
    earlier_paths: Sequence[str]
    is_trunk: bool
    # When its jobs began. Later trunk jobs may hold the change itself.
    started_at: datetime
    # The branch that it is compared with. Jobs that name no branch are the trunk's too.
    trunk: str | None
    # In a stack, the branch of the change below.
    parent_branch: str | None
    trunk_last_ran_at: datetime | None
    base_commit: str | None
    # When the trunk first tested the base; None if the lake has no such job.
    base_at: datetime | None
    # Up to when the lake knows the trunk.
    known_through: datetime | None


@dataclass(frozen=True, kw_only=True)
class Judgement:
    """The verdict on one cause of one job. With no cause, it is about the job's log as a whole."""

    job: RedJob
    cause: Cause | None
    label: Label
    # A key of `sentences.REASONS`.
    reason: str
    # For an excuse, a job that had the same failure. For a new one, a trunk job that got that far without it.
    witness: Attempt | None = None
    # Where the witness's log has the error.
    witness_line: int | None = None
    # A file of the change that is in the error's stack, or holds its test.
    changed_file: str | None = None
    # The trunk does not run the job, so the three counts below are of other authors' changes.
    is_among_changes: bool = False
    # Of the trunk's commits up to the base that got that far: those with the failure, and all.
    trunk_failed: int = 0
    trunk_commits: int = 0
    # How many of the last of them had it, in a row.
    streak: int = 0
    other_changes: int = 0
    # How many attempts in a row of this change had it.
    attempts_here: int = 1
    should_rebase: bool = False


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The judgements that share a family and a reason, over all tests and jobs."""

    label: Label
    family_id: str | None
    title: str | None
    owner: str | None
    tickets: Sequence[str]
    judgements: Sequence[Judgement]

    @property
    def example(self) -> Judgement:
        return self.judgements[0]

    @property
    def should_rebase(self) -> bool:
        return any(one.should_rebase for one in self.judgements)

    @property
    def tests(self) -> list[str]:
        return list(dict.fromkeys(one.cause.test_id for one in self.judgements if one.cause and one.cause.test_id))

    @property
    def jobs(self) -> list[RedJob]:
        return list({id(one.job): one.job for one in self.judgements}.values())


class JudgedJob(NamedTuple):
    job: RedJob
    answer: Answer | Literal["allowed"]


@dataclass(frozen=True, kw_only=True)
class Verdict:
    answer: Answer
    # None where the lake has no job to go by.
    change: Change | None
    # The red jobs and what was found in them, the new first.
    jobs: Sequence[JudgedJob] = ()
    findings: Sequence[Finding] = ()
    passed_jobs: int = 0
    # Among the passed ones.
    passed_on_retry: int = 0
    # Cancelled, still running, or waiting at a gate.
    unfinished_jobs: Sequence[Attempt] = ()
    # Where the lake has no job of the name that was given.
    nearest_job_names: Sequence[str] = ()

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.answer]
