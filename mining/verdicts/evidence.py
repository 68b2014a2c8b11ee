"""Sums up what the peers of a red job say about one of its errors."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby, takewhile

from mining.verdicts.errors import GENERIC, INFRASTRUCTURE
from mining.verdicts.flakes import looks_broken
from mining.verdicts.history import BASELINE_LASTS, Seen
from mining.verdicts.peers import Peers
from mining.verdicts.records import Attempt, Cause, Change
from mining.verdicts.rules import Evidence

# A nightly pull may be missed once.
STALE_AFTER = timedelta(days=2)
# A commit's other jobs may wait for a runner, or for the night.
COMMIT_TESTED_WITHIN = timedelta(days=1)
FLAKE_LASTS = timedelta(days=14)
# How far behind the trunk a pull request with no known base is taken to be.
BASE_LAG = timedelta(days=3)
OUTAGE_BEFORE, OUTAGE_AFTER, BAD_RUNNER_LASTS = timedelta(hours=12), timedelta(hours=1), timedelta(days=7)
# An outage spares some jobs, so it takes this many clean trunk commits to show that it is over.
OUTAGE_ENDS_AFTER = 2
# A change that is merged, reverted and merged again makes two spells.
FLAKY_SPELLS = 3
# A flake counts as fixed once so long a run of clean commits had less than this chance.
FIXED_CHANCE = 0.01
MOST_UNEXPOSED_COMMITS = 10
# So many authors' changes in a row say more about the trunk than its own older result does.
OUTVOTE_TRUNK = 3
# Until then, changes that pass while the trunk is red are more likely built on an older commit than on a fix.
RESULT_IS_FRESH = timedelta(hours=6)
# A runner that has passed the job this often since is taken to be mended.
RUNNER_MENDED_AFTER = 10


@dataclass(frozen=True)
class _Commit:
    """One commit of the trunk, or of another change, as evidence about one error."""

    at: datetime
    is_base: bool
    failed: Attempt | None
    clean: Attempt | None
    # It failed, and no retry has passed.
    is_red: bool
    # A job of it may have had the error: its log does not name every failure, or has this one in another role.
    is_unclear: bool

    @property
    def result(self) -> Attempt | None:
        return self.failed if self.is_red else self.clean


class Comparison:
    """One error, compared with the attempts of `jobs`, which are some of the shards that `peers` has.

    `own` is the change's first attempt that had the error.
    """

    def __init__(
        self, cause: Cause, seen: Seen, jobs: Collection[str], peers: Peers, change: Change, own: Attempt | None
    ) -> None:
        self._cause, self._seen, self._peers, self._change, self._own = cause, seen, peers, change, own
        self._hits = seen.hits
        self._started = peers.started_at
        self._cutoff = self._started if peers.is_among_changes else change.base_at or change.started_at
        self._attempts = sorted((one for job in jobs for one in peers.by_job[job]), key=lambda one: one.order)
        # A suite that the trunk has never run came with the change. Then it is enough to have run the others.
        self._is_old_suite = peers.is_among_changes or cause.suite in peers.trunk_suites
        self._failed = [one for one in self._attempts if one.document_id in seen.hits]
        self._failing_shards = {(one.job, _shard_count(one)) for one in self._failed if one.is_trunk and one.shard}
        self._commits = self._changes(since=None) if peers.is_among_changes else self._trunk_commits()
        self._exposed = [commit for commit in self._commits if commit.failed or commit.clean]
        self._before = [commit for commit in self._exposed if self._is_before(commit)]
        self.commits_failed = sum(bool(commit.failed) for commit in self._before)
        elsewhere = [] if peers.is_among_changes else [one for one in self._failed if not one.is_trunk]
        self.other_changes = _changes_among(elsewhere)

    def evidence(self) -> Evidence:
        """All that holds for any red job with this error."""
        cause, before, after = self._cause, self._before, self._exposed[len(self._before) :]
        last_result = before[-1].result if before else None
        is_old = last_result is not None and self._cutoff - last_result.created_at > BASELINE_LASTS
        baseline = before[-1] if before and (not is_old or self._is_clean_head(before[-1])) else None
        baseline_job = baseline.result if baseline else None
        since = [commit for commit in self._commits if baseline and baseline.at < commit.at and self._is_before(commit)]
        # Where the base did not show it, the trunk's next commit tells whether anything changed meanwhile.
        following = after[0] if after and baseline and self._change.base_at and not baseline.is_base else None
        last_failed = _last(commit.failed for commit in before if commit.failed)
        streak = [commit.failed for commit in takewhile(lambda commit: commit.is_red, reversed(before))]
        meanwhile = [commit for commit in after if commit.at <= self._change.started_at]
        latest_changes = [] if meanwhile else self._latest_changes()
        is_fresh = last_result is None or self._started - last_result.created_at <= RESULT_IS_FRESH
        may_be_outdated = baseline is not None and not baseline.is_base and not is_fresh
        flake, hint = self._flake()
        return Evidence(
            obstacle=self._obstacle(),
            is_in_test=cause.test_id is not None,
            is_infrastructure=cause.category in INFRASTRUCTURE,
            is_vague=cause.category in GENERIC and not cause.test_id,
            is_among_changes=self._peers.is_among_changes,
            is_unseen=not self._failed and not any(one.document_id in self._seen.present for one in self._attempts),
            baseline=None if baseline is None else "failed" if baseline.is_red else "clean",
            baseline_job=baseline_job,
            commits=len(before),
            is_trunk_quiet=is_old and baseline is not None,
            streak=_authors_among(filter(None, streak)) if self._peers.is_among_changes else len(streak),
            changed_near_base=bool(baseline and following and baseline.is_red != following.is_red),
            is_hidden_since=not following
            and not self._peers.is_among_changes
            and (len(since) > MOST_UNEXPOSED_COMMITS or any(commit.is_unclear for commit in since)),
            has_recovered=bool(after) and not after[-1].is_red,
            later_on_trunk=_last(commit.failed for commit in meanwhile[-1:] if commit.is_red and commit.failed),
            changes_failed=latest_changes[-1].failed if latest_changes and latest_changes[-1].is_red else None,
            changes_passed=bool(latest_changes and may_be_outdated) and not latest_changes[-1].is_red,
            flake=flake,
            rate=_rate(before),
            began_here=self._began_here(),
            hint=hint or self._in_fewer_cases(),
            handled_on_trunk=self._handled(),
            lately_on_trunk=last_failed if self._may_be_based_on(last_failed) else None,
            similar_on_trunk=self._similar(baseline),
            last_on_trunk=last_failed,
            error_varies=None if is_old else self._error_varies(baseline_job),
        )

    def outage_window(self) -> tuple[datetime, datetime]:
        """When another job must have begun, to have been hit by the same outage."""
        results = (commit.clean for commit in self._exposed if not commit.failed)
        clean = sorted(one.created_at for one in results if one and one.created_at <= self._started)
        began = max([self._started - OUTAGE_BEFORE, *clean[: 1 - OUTAGE_ENDS_AFTER]])
        return began, self._started if self._change.is_trunk else self._started + OUTAGE_AFTER

    def _obstacle(self) -> str | None:
        change = self._change
        if not change.base_at and change.known_through and change.started_at - change.known_through > STALE_AFTER:
            return "stale_lake"
        return None if self._peers.is_on_trunk or self._peers.is_among_changes else "never_on_trunk"

    def _is_clean(self, other: Attempt) -> bool:
        if other.document_id in self._hits:
            return False
        # A linter that gave it fewer times did not give the one that the change added.
        has_it = other.document_id in self._seen.present and not (self._cause.is_finding and self._cause.times > 1)
        return not has_it and other.reached(self._cause, in_its_suite=self._is_old_suite)

    def _may_have_had_it(self, other: Attempt) -> bool:
        """A test run that was cut short is red for that reason, and says nothing either way."""
        is_cut_short = other.tests_finished is False and self._cause.test_id is not None
        return other.document_id in self._seen.present or not (other.is_accounted_for or is_cut_short)

    def _is_before(self, commit: _Commit) -> bool:
        """Where times are only dates, a trunk commit of the same moment may hold the change."""
        if self._change.base_at or self._peers.is_among_changes:
            return commit.at <= self._cutoff
        return commit.at < self._cutoff

    def _trunk_commits(self) -> list[_Commit]:
        by_code: dict[object, list[Attempt]] = defaultdict(list)
        for one in self._attempts:
            if one.is_trunk:
                by_code[one.code].append(one)
        return sorted(map(self._commit, by_code.values()), key=lambda commit: (commit.at, commit.is_base))

    def _changes(self, since: datetime | None) -> list[_Commit]:
        """Other changes for the same branch, each by its last push."""
        by_change: dict[object, list[Attempt]] = defaultdict(list)
        for one in self._attempts:
            is_for_trunk = None in (one.target_branch, self._change.trunk) or one.target_branch == self._change.trunk
            if not one.is_trunk and is_for_trunk and (since or one.created_at) <= one.created_at <= self._started:
                by_change[_change_of(one)].append(one)
        last_pushes = ([one for one in own if one.code == own[-1].code] for own in by_change.values())
        return sorted(map(self._commit, last_pushes), key=lambda commit: commit.at)

    def _latest_changes(self) -> list[_Commit]:
        """The last of those since the trunk ran the job, as far as they agree, if enough authors made them."""
        trunk = _last(one for one in self._attempts if one.is_trunk and one.created_at <= self._change.started_at)
        if not trunk or self._peers.is_among_changes or self._change.is_trunk:
            return []
        changes = [commit for commit in self._changes(since=trunk.created_at) if commit.result]
        agreeing = list(takewhile(lambda commit: commit.is_red == changes[-1].is_red, reversed(changes)))[::-1]
        return agreeing if _authors_among(filter(None, (one.result for one in agreeing))) >= OUTVOTE_TRUNK else []

    def _commit(self, attempts: Sequence[Attempt]) -> _Commit:
        base = self._change.base_commit
        base_at = self._change.base_at if base and attempts[0].code.startswith(base) else None
        hits = [one for one in attempts if one.document_id in self._hits]
        # Of an error that moves between tests, the best witness has it in the same one.
        failed = _last(one for one in hits if one.document_id in self._seen.present) or _last(hits)
        clean = list(filter(self._is_clean, attempts))
        # A shard that passed may not have run the test, so those that have failed it must have passed too.
        counts, passed = set(map(_shard_count, clean)), {one.job for one in clean}
        is_partial = any(count in counts and job not in passed for job, count in self._failing_shards)
        return _Commit(
            at=base_at or attempts[0].pushed_at,
            is_base=base_at is not None,
            failed=failed,
            clean=None if is_partial else _last(clean),
            is_red=failed is not None and (is_partial or failed not in self._passed_on_retry(attempts)),
            is_unclear=any(map(self._may_have_had_it, attempts)),
        )

    def _passed_on_retry(self, attempts: Sequence[Attempt]) -> list[Attempt]:
        """Those that had the error. A test that died of another did not pass, and a job's twin is not that job."""
        failed = [one for one in attempts if one.document_id in self._hits]
        twins = {(one.job, one.run_id, one.attempt) for one in failed if one.run_id}
        clean = {
            (one.job, one.code): one
            for one in (attempts if failed else ())
            if one.document_id not in self._seen.in_test
            and (one.job, one.run_id, one.attempt) not in twins
            and self._is_clean(one)
        }
        return [one for one in failed if _is_retry(clean.get((one.job, one.code)), one)]

    def spared_a_twin(self, witness: Attempt, failed_here: int) -> bool:
        """Whether more jobs of one name had the error here than in the witness's run, where one was free of it."""
        twins = [one for one in self._peers.by_job.get(witness.job, ()) if one.is_twin_of(witness)]
        return sum(one.document_id in self._hits for one in twins) < failed_here and any(map(self._is_clean, twins))

    def _similar(self, baseline: _Commit | None) -> Attempt | None:
        """The baseline's job, or a later one that died of a like error before it could have had this one."""
        since = baseline.at if baseline else self._cutoff - BASELINE_LASTS
        latest = [one for one in self._attempts if one.is_trunk and since < one.pushed_at <= self._cutoff]
        latest += [baseline.clean] if baseline and baseline.clean and not baseline.is_red else []
        return _last(one for one in latest if one.document_id in self._seen.alike and one.document_id not in self._hits)

    def _is_clean_head(self, commit: _Commit) -> bool:
        """An old commit is too old to excuse, but may still blame while the trunk has not dropped the job."""
        last_ran_at = self._change.trunk_last_ran_at
        if commit.is_red or last_ran_at is None or self._peers.is_among_changes:
            return False
        latest = max(one.created_at for one in self._attempts if one.is_trunk and one.pushed_at <= self._cutoff)
        return min(last_ran_at, self._cutoff) - latest <= COMMIT_TESTED_WITHIN

    def _error_varies(self, baseline: Attempt | None) -> Attempt | None:
        if baseline is None or not baseline.is_trunk or baseline.document_id in self._hits:
            return None
        if baseline.document_id not in self._seen.in_test:
            return None
        earlier = (one for one in self._attempts if one.is_trunk and one.order <= baseline.order)
        return _last(one for one in earlier if one.document_id in self._seen.in_function)

    def _may_be_based_on(self, other: Attempt | None) -> bool:
        has_no_base = not self._change.base_commit and not self._change.is_trunk
        return has_no_base and other is not None and other.is_trunk and self._started - other.created_at <= BASE_LAG

    def _may_pass_on_retry(self) -> bool:
        """Within a job, tests and downloads are tried again. Any other error that it survived was caught."""
        return self._cause.test_id is not None or self._cause.category in INFRASTRUCTURE

    def _handled(self) -> Attempt | None:
        survivals = {} if self._may_pass_on_retry() else self._seen.survivals
        recent = (one for one in self._attempts if self._cutoff - BASELINE_LASTS <= one.created_at <= self._cutoff)
        return _last(one for one in recent if one.is_trunk and one.document_id in survivals)

    def _flake(self) -> tuple[Attempt | None, Attempt | None]:
        """A witness that it comes and goes; else one that only hints at that."""
        earlier = [one for one in self._attempts if one.created_at <= self._started]
        survivals = self._seen.survivals if self._may_pass_on_retry() else {}
        seen = [one for one in earlier if one.document_id in self._hits or one.document_id in survivals]
        if not seen or self._started - seen[-1].created_at > FLAKE_LASTS or self._has_stopped(seen[-1].created_at):
            return None, None
        retried = [*self._passed_on_retry(earlier), *(one for one in seen if one.document_id not in self._hits)]
        spells = sum(has_failed for has_failed, _ in groupby(bool(commit.failed) for commit in self._before))
        on_trunk = _last(commit.failed for commit in self._before if commit.failed)
        # Other changes may each have made the same slip, and a compiler's finding comes and goes with the code.
        has_spells = spells >= FLAKY_SPELLS and not self._peers.is_among_changes and not self._cause.error.file
        if witness := trusted(retried) or (on_trunk if has_spells else None):
            is_broken = looks_broken([bool(commit.failed) for commit in self._before], seen, retried)
            return (None, witness) if is_broken else (witness, None)
        if self._peers.is_among_changes:
            return None, seen[-1]
        elsewhere = None if on_trunk else trusted([one for one in seen if not one.is_trunk])
        return None, _last(retried) or (on_trunk if spells > 1 else elsewhere)

    def _in_fewer_cases(self) -> Attempt | None:
        """A recent job in which fewer of the test's cases had the error."""
        if self._cause.is_finding or self._cause.times == 1:
            return None
        recent = (one for one in self._attempts if self._started - FLAKE_LASTS <= one.created_at <= self._started)
        seen = self._seen
        return trusted([one for one in recent if one.document_id in seen.present and one.document_id not in seen.hits])

    def _has_stopped(self, last_seen: datetime) -> bool:
        until_then = [commit for commit in self._before if commit.at <= last_seen]
        rate = min(_rate(until_then), 0.5)
        return (1 - rate) ** (len(self._before) - len(until_then)) < FIXED_CHANCE

    def _began_here(self) -> bool:
        """Whoever had it only after this change did may have it from this change, through a merge or a stack."""
        if not self._failed or not self._own:
            return False
        first, own = min(self._failed, key=lambda one: one.pushed_at), self._own
        # An outage hits some job first.
        lead = OUTAGE_AFTER if self._cause.category in INFRASTRUCTURE else timedelta()
        if own.created_at + lead >= first.pushed_at:
            return False
        # The base's own job may have waited longer in the queue than this change's did.
        bases = filter(None, (own.base_commit, self._change.base_commit if own.commit == self._change.commit else None))
        return not (first.is_trunk and first.code.startswith(tuple(bases)))


def trusted(witnesses: Sequence[Attempt]) -> Attempt | None:
    """One on the trunk, else one of several authors: a single change may have had a fault of its own."""
    on_trunk = _last(one for one in witnesses if one.is_trunk)
    return on_trunk or (_last(witnesses) if _authors_among(witnesses) > 1 else None)


def _is_retry(later: Attempt | None, earlier: Attempt) -> bool:
    return later is not None and later.follows(earlier) and later.base_commit == earlier.base_commit


def _last(attempts: Iterable[Attempt]) -> Attempt | None:
    return max(attempts, key=lambda one: one.order, default=None)


def _change_of(attempt: Attempt) -> object:
    """Many forks give their branch the same name."""
    fork = attempt.author if attempt.is_proposal else None
    return attempt.pull_request or (attempt.branch and (attempt.branch, fork)) or attempt.code


def _shard_count(attempt: Attempt) -> str:
    return (attempt.shard or "").partition("/")[2]


def _changes_among(attempts: Iterable[Attempt]) -> int:
    return len(set(map(_change_of, attempts)))


def _authors_among(attempts: Iterable[Attempt]) -> int:
    """One author's changes may be a stack, so they count once. So do a pull request and its branch."""
    attempts = list(attempts)
    return min(len({one.author or _change_of(one) for one in attempts}), len({one.code for one in attempts}))


def _rate(trunk: Sequence[_Commit]) -> float:
    """It is known to happen, so at least once."""
    return max(sum(bool(commit.failed) for commit in trunk), 1) / (len(trunk) + 1)
