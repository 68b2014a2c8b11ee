"""Judges each cause of a change's red jobs. What shards have in common is worked out once."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from typing import Any, TypeVar

from mining.verdicts.errors import GENERIC, INFRASTRUCTURE, ChangedPaths
from mining.verdicts.evidence import (
    BAD_RUNNER_LASTS,
    FLAKE_LASTS,
    OUTAGE_AFTER,
    RUNNER_MENDED_AFTER,
    Comparison,
    trusted,
)
from mining.verdicts.history import History, Lines, Seen
from mining.verdicts.peers import Peers, Witnesses
from mining.verdicts.records import Attempt, Cause, Change, Error, Judgement, RedJob
from mining.verdicts.rules import EXCUSES, Evidence, decide

_T = TypeVar("_T")

_OF_TESTS = re.compile(r"(?i)test|\bspecs?\b|_spec\b")
# Its tests are named after it. Any other file of the tests may add cases to whatever test file.
_PYTHON_TESTS = re.compile(r"(?:^|/)test_[^/]*\.py$|_test\.py$")


def judge(jobs: Sequence[RedJob], change: Change, history: History) -> list[list[Judgement]]:
    """For each job, a judgement of each cause, and one of the log as a whole where that leaves something open."""
    witnesses, paths = Witnesses(change, history), ChangedPaths(change.changed_paths or change.earlier_paths)
    twins = Counter(_place(job, cause) for job in jobs for cause in job.causes)
    shards: dict[Hashable, list[RedJob]] = defaultdict(list)
    for job in jobs:
        labels = job.stored.runner_labels if job.stored else None
        shards[job.workflow, history.shared_name(job.name), labels, job.hardware].append(job)

    def judge_by(attempts: Sequence[Attempt], started_at: datetime) -> _Judge:
        return _Judge(Peers(attempts, started_at, change), change, history, witnesses, paths, twins)

    judged: dict[int, list[Judgement]] = {}
    for alike in shards.values():
        started_at = min(job.stored.created_at if job.stored else change.started_at for job in alike)
        could_be = witnesses.of(alike[0])
        merged = judge_by(sorted((one for own in could_be for one in own), key=lambda one: one.order), started_at)
        each = [judge_by(own, started_at) for own in could_be if len(could_be) > 1]
        for job in alike:
            judged[id(job)] = [one for attempt in (job, *job.not_retried) for one in _judged(attempt, merged, each)]
    return [judged[id(job)] for job in jobs]


def _judged(job: RedJob, merged: "_Judge", each: Sequence["_Judge"]) -> list[Judgement]:
    """A pasted log that could be of several jobs is excused only where it would be as any of them."""
    if job.is_allowed_to_fail:
        causes: Sequence[Cause | None] = job.causes or [None]
        return [Judgement(job=job, cause=cause, label="allowed", reason="allowed") for cause in causes]
    judgements = list(merged.judge(job))
    for other in each:
        if any(one.label in EXCUSES for one in judgements):
            judgements = [
                replace(one, label="unknown", reason="which_job", should_rebase=False)
                if one.label in EXCUSES and alone.label not in EXCUSES
                else one
                for one, alone in zip(judgements, other.judge(job), strict=True)
            ]
    return [*judgements, Judgement(job=job, cause=None, label="unknown", reason=job.gap)] if job.gap else judgements


class _Judge:
    """For the shards of one job."""

    def __init__(
        self,
        peers: Peers,
        change: Change,
        history: History,
        witnesses: Witnesses,
        paths: ChangedPaths,
        twins: Counter[Hashable],
    ) -> None:
        self._peers, self._change, self._history, self._witnesses = peers, change, history, witnesses
        self._paths, self._twins = paths, twins
        changed = change.changed_paths
        self._may_add_tests = not changed or any(
            _OF_TESTS.search(one) and not _PYTHON_TESTS.search(one) for one in changed
        )
        self._known: dict[Hashable, Any] = {}

    def judge(self, job: RedJob) -> Iterator[Judgement]:
        tests_of = Counter(cause.error.anywhere for cause in job.causes)
        units: dict[Hashable, list[Cause]] = defaultdict(list)
        for cause in job.causes:
            units[cause.error.test, cause.error.step].append(cause)
        is_whole = {unit: self._was_seen_whole(causes) for unit, causes in units.items()}
        for cause in job.causes:
            may_move = tests_of[cause.error.anywhere] == 1 and _may_move(cause)
            yield self._judge(job, cause, may_move=may_move, is_whole=is_whole[cause.error.test, cause.error.step])

    def _once(self, key: Hashable, work: Callable[[], _T]) -> _T:
        """600 shards with one error would otherwise each go through the attempts of all 600."""
        if key not in self._known:
            self._known[key] = work()
        found: _T = self._known[key]
        return found

    def _judge(self, job: RedJob, cause: Cause, *, may_move: bool, is_whole: bool) -> Judgement:
        moves = may_move and self._moves_between_tests(cause)
        seen = self._seen(cause, moves=moves)
        comparison, shared = self._compared(job, cause, seen)
        outage, in_other_job = self._outage(cause, comparison)
        changed_file = self._paths.touching(cause)
        own = self._witnesses.attempts_of(job)
        exposed = [one for one in own if one.document_id in seen.hits or one.reached(cause)]
        in_a_row = list(takewhile(lambda one: one.document_id in seen.hits, reversed(exposed)))
        if outage:
            # Retries within one outage do not fail by separate chances.
            in_a_row[1:] = [one for one in in_a_row[1:] if in_a_row[0].created_at - one.created_at > OUTAGE_AFTER]
        passes = (one for one in exposed if one.document_id not in seen.present and one.commit == self._change.commit)
        below, twins = self._witnesses.below(job), self._twins[_place(job, cause)]
        evidence = replace(
            shared,
            is_guess=cause.is_guess,
            is_touched=changed_file is not None,
            has_more_errors=not is_whole,
            attempts_here=max(len(in_a_row), 1),
            passed_before=next(passes, None) if self._change.is_trunk and self._change.commit else None,
            outage=outage or self._on_same_runner(job, cause),
            in_other_job=in_other_job,
            failed_below=below if below and below.document_id in seen.hits else None,
            passed_below=bool(below and below.document_id not in seen.present and below.reached(cause)),
            has_spread_to_twin=bool(
                twins > 1 and shared.baseline_job and comparison.spared_a_twin(shared.baseline_job, twins)
            ),
            in_other_test=self._in_other_test(cause) if may_move and not moves else None,
        )
        decision = decide(evidence)
        witness = decision.witness.document_id if decision.witness else ""
        return Judgement(
            job=job,
            cause=cause,
            **decision._asdict(),
            witness_line=seen.line_in(witness) or self._anywhere(cause.error).get(witness),
            changed_file=changed_file,
            is_among_changes=evidence.is_among_changes,
            trunk_failed=comparison.commits_failed,
            trunk_commits=evidence.commits,
            streak=evidence.streak,
            other_changes=comparison.other_changes,
            attempts_here=evidence.attempts_here,
        )

    def _seen(self, cause: Cause, *, moves: bool = False) -> Seen:
        def work() -> Seen:
            if not moves:
                return self._history.seen(cause)
            in_any_test = {each: line for each, (_, line) in self._in_one_test(cause).items()}
            return replace(seen := self._seen(cause), hits=in_any_test | seen.hits)

        return self._once(("seen", cause.error, cause.times, moves), work)

    def _anywhere(self, error: Error) -> Lines:
        return self._once(("anywhere", error.anywhere), lambda: self._history.anywhere(error))

    def _in_one_test(self, cause: Cause) -> dict[str, tuple[str | None, int]]:
        return self._once(("in one test", cause.error.anywhere), lambda: self._history.in_one_test(cause.error))

    def _compared(self, job: RedJob, cause: Cause, seen: Seen) -> tuple[Comparison, Evidence]:
        def sightings() -> tuple[frozenset[str], Attempt | None]:
            ours = filter(None, map(self._history.by_document.get, self._change.document_ids.intersection(seen.hits)))
            first = min((one for one in ours if one.job_name in peers.by_name), key=lambda one: one.order, default=None)
            return frozenset(one.job for one in peers.among(seen.hits | seen.survivals)), first

        def work() -> tuple[Comparison, Evidence]:
            comparison = Comparison(cause, seen, jobs or peers.by_job, peers, self._change, first_here)
            return comparison, comparison.evidence()

        peers = self._peers
        sighted, first_here = self._once(("sighted", id(seen)), sightings)
        jobs = peers.like(job)
        # Tests move between shards, so the shards in which this one has had the error count too.
        if cause.test_id or not jobs:
            jobs = sighted if jobs <= sighted else sighted | jobs
        return self._once(("compared", id(seen), cause.stage, cause.is_after_tests, jobs), work)

    def _was_seen_whole(self, causes: Sequence[Cause]) -> bool:
        """Whether one witness has all the errors of a test or step. One that no witness has is judged by itself."""

        def work() -> bool:
            known = [hits for cause in causes if self._peers.among(hits := self._seen(cause).hits)]
            if len(known) < 2 and not followers:
                return True
            first, *others = known + [self._anywhere(error) for error in followers]
            return bool(trusted(self._peers.among(set(first).intersection(*others))))

        followers = frozenset(error for cause in causes for error in cause.followers)
        return self._once(("whole", frozenset((cause.error, cause.times) for cause in causes), followers), work)

    def _other_tests(self, cause: Cause) -> list[Attempt]:
        """The attempts in which the error failed just one test, whichever."""
        anywhere = cause.error.anywhere
        return self._once(("other tests", anywhere), lambda: self._peers.among(self._in_one_test(cause)))

    def _moves_between_tests(self, cause: Cause) -> bool:
        """Whether the error has failed several tests, and the trunk is known to have this one.

        Logs name only the tests that fail. So the test has failed there, or its file is not among the changed ones.
        """
        peers, tests = self._peers, self._in_one_test(cause)
        failed_tests = self._once(
            ("tests", cause.error.anywhere), lambda: {tests[one.document_id][0] for one in self._other_tests(cause)}
        )
        if len(failed_tests) < 2:
            return False
        is_untouched = not self._may_add_tests and not self._paths.touching(cause)
        if is_untouched and (cause.suite in peers.trunk_suites or not peers.lists_suites):
            return True
        return any(one.is_trunk for one in peers.among(self._seen(cause).in_test))

    def _in_other_test(self, cause: Cause) -> Attempt | None:
        since, until = self._peers.started_at - FLAKE_LASTS, self._peers.started_at
        return self._once(
            ("lately", cause.error.anywhere),
            lambda: trusted([one for one in self._other_tests(cause) if since <= one.created_at <= until]),
        )

    def _hit_by_outage(self, cause: Cause) -> list[Attempt]:
        """In any job. A full disk fails whatever test is running, but a network error may be its test's own."""

        def work() -> list[Attempt]:
            is_generic = cause.category in GENERIC
            documents = self._seen(cause).hits if is_generic else self._anywhere(cause.error)
            attempts = filter(None, map(self._history.by_document.get, sorted(documents)))
            failed = (one for one in attempts if one.conclusion != "success" and self._witnesses.admits(one))
            return [one for one in failed if not self._witnesses.may_hold_the_change(one)]

        return self._once(("hit by outage", cause.error), work) if cause.category in INFRASTRUCTURE else []

    def _outage(self, cause: Cause, comparison: Comparison) -> tuple[Attempt | None, Attempt | None]:
        """A witness from about the same time in the same job, and one in any job."""

        def work() -> tuple[Attempt | None, Attempt | None]:
            during = [one for one in self._hit_by_outage(cause) if since <= one.created_at <= until]
            return trusted([one for one in during if one.document_id in self._peers.by_document]), trusted(during)

        since, until = comparison.outage_window()
        return self._once(("during", cause.error, since, until), work)

    def _on_same_runner(self, job: RedJob, cause: Cause) -> Attempt | None:
        def work() -> dict[str | None, Attempt | None]:
            started_at = self._peers.started_at
            by_runner: dict[str | None, list[Attempt]] = defaultdict(list)
            for one in self._peers.among(one.document_id for one in self._hit_by_outage(cause)):
                if one.runner and started_at - BAD_RUNNER_LASTS <= one.created_at <= started_at:
                    by_runner[one.runner].append(one)
            passes = Counter(
                one.runner
                for one in self._peers.attempts
                if one.conclusion == "success"
                and one.runner in by_runner
                and by_runner[one.runner][-1].created_at < one.created_at <= started_at
            )
            return {runner: trusted(own) for runner, own in by_runner.items() if passes[runner] < RUNNER_MENDED_AFTER}

        return self._once(("runners", cause.error), work).get(job.stored.runner) if job.stored else None


def _place(job: RedJob, cause: Cause) -> Hashable:
    """The same for one error in jobs of one name in one run."""
    return job.stored and (job.stored.job, job.stored.run_id), cause.error


def _may_move(cause: Cause) -> bool:
    """Only an error with a call site of its own can be known again in another test."""
    return cause.test_id is not None and cause.has_call_site and cause.category not in GENERIC
