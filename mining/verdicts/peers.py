"""Chooses the jobs that a red job is compared with: the same job, on code that does not hold the change."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from mining.verdicts.history import BASELINE_LASTS, History
from mining.verdicts.records import Attempt, Change, RedJob

_QUEUE_EVENTS = ("merge_group", "merge_train")
_QUEUE_BRANCH = re.compile(
    r"gh-readonly-queue/|merge-queue/|trunk-merge/|merge-requests/\d+/train|^gtmq_|^mq-(?:tmp|bot)-"
    r"|^(?:staging|trying|auto|try)$"
)
# What many people's forks call their branch.
_COMMON_BRANCH = re.compile(r"main|master|dev|develop|patch-\d+")
# A stack's changes are pushed together, and their jobs start in any order.
_PUSHED_TOGETHER = timedelta(minutes=5)
# A queue's entry that began this long before the change's own was not behind it.
_QUEUED_AHEAD = timedelta(minutes=30)


class Peers:
    """Attempts of one job and of its other shards, oldest first. The red job began at `started_at`."""

    def __init__(self, attempts: Sequence[Attempt], started_at: datetime, change: Change) -> None:
        self.attempts, self.started_at = attempts, started_at
        self.by_document = {one.document_id: one for one in attempts}
        self.by_job: dict[str, list[Attempt]] = defaultdict(list)
        for one in attempts:
            self.by_job[one.job].append(one)
        self.by_name: dict[str | None, set[str]] = defaultdict(set)
        self._by_shard: dict[tuple[str | None, str | None], set[str]] = defaultdict(set)
        for one in attempts:
            self.by_name[one.job_name].add(one.job)
            self._by_shard[one.job_name, one.shard].add(one.job)
        trunk = [one for one in attempts if one.is_trunk]
        self.trunk_suites = frozenset(suite for one in trunk for suite in one.suites_ran or ())
        self.lists_suites = any(one.suites_ran is not None for one in trunk)
        lately = (change.base_at or change.started_at) - BASELINE_LASTS
        recent = {one.is_trunk for one in attempts if lately <= one.created_at <= started_at}
        self.is_on_trunk = bool(trunk)
        # Where the trunk does not run the job, other authors' changes stand in for its commits.
        self.is_among_changes = recent == {False} and not change.is_trunk

    def like(self, job: RedJob) -> frozenset[str]:
        """The jobs of its name. Where shards share a name, just its own shard, if there is one."""
        own = self._by_shard.get((job.name, job.stored.shard)) if job.stored else None
        return frozenset(own or self.by_name.get(job.name) or ())

    def among(self, document_ids: Iterable[str]) -> list[Attempt]:
        found = (self.by_document[each] for each in document_ids if each in self.by_document)
        return sorted(found, key=lambda one: (one.order, one.document_id))


class Witnesses:
    """All attempts that may speak for or against a change."""

    def __init__(self, change: Change, history: History) -> None:
        self._change, self._history = change, history
        self._commits = set(change.commits)
        self._branches = {change.branch} - {None, change.trunk}
        self._pull_requests = {change.pull_request} - {None}
        trunk = [one for one in history.attempts if one.is_trunk]
        self._merged_at = self._may_have_merged_at(trunk)
        self._commits |= {one.commit for one in trunk if one.commit and self._follows_on_trunk(one)}
        self._add_stack([one for one in history.attempts if not one.is_trunk])
        self._own: dict[str, list[Attempt]] = defaultdict(list)
        self._below: dict[str, Attempt] = {}
        for one in history.attempts:
            if one.document_id not in change.document_ids and self._is_earlier_push(one):
                self._own[one.job].append(one)
            if not one.is_trunk and not change.is_trunk and self._is_below(one):
                self._below[one.job] = one
        self._is_queued = any(_is_queued(one) for one in history.attempts if one.document_id in change.document_ids)

    def _may_have_merged_at(self, trunk: Sequence[Attempt]) -> datetime | None:
        """From when the trunk's commits may hold the change: a merge keeps its author."""
        change = self._change
        if change.is_trunk:
            return min([change.started_at, *(one.pushed_at for one in trunk if one.commit in change.commits)])
        own = (one for one in trunk if one.commit in change.commits or (one.author and one.author == change.author))
        return min((one.pushed_at for one in own if one.pushed_at >= change.started_at), default=None)

    def _follows_on_trunk(self, other: Attempt) -> bool:
        """Whatever follows a trunk commit holds that commit's change."""
        return self._change.is_trunk and self.may_hold_the_change(other) and other.pushed_at != self._merged_at

    def _add_stack(self, others: Sequence[Attempt]) -> None:
        on_top: dict[str | None, list[Attempt]] = defaultdict(list)
        for one in others:
            on_top[one.base_commit].append(one)
            on_top[one.target_branch].append(one)
        reached = [*self._commits, *self._branches]
        while reached:
            for one in on_top.pop(reached.pop(), ()):
                commits, branches = set(filter(None, [one.commit])), {one.branch} - {None, self._change.trunk}
                self._commits |= commits
                self._branches |= branches
                self._pull_requests |= {one.pull_request} - {None}
                reached += [*commits, *branches]

    def _is_earlier_push(self, other: Attempt) -> bool:
        """Of a branch with no pull request. On the trunk, an earlier run of the same commit."""
        change = self._change
        if change.pull_request or other.is_trunk != change.is_trunk or other.created_at >= change.started_at:
            return False
        return other.commit in change.commits if change.is_trunk else self._shares_branch(other, {change.branch})

    def _is_below(self, other: Attempt) -> bool:
        base, parent = self._change.base_commit, self._change.parent_branch
        if base:
            return not self._change.base_at and other.code.startswith(base)
        return parent is not None and other.branch == parent and other.created_at <= self._change.started_at

    def _shares_branch(self, other: Attempt, branches: Collection[str | None]) -> bool:
        """A change may have no number, or have been opened again under another."""
        change = self._change
        if other.branch is None or other.branch not in branches:
            return False
        is_by_another = bool(other.author and change.author and other.author != change.author)
        is_common = bool(_COMMON_BRANCH.fullmatch(other.branch))
        if other.pull_request and change.pull_request:
            return not (is_by_another or is_common)
        return not (is_by_another and is_common and other.is_proposal)

    def admits(self, other: Attempt) -> bool:
        """Not the change itself, a stack built on it, its author's other changes, or a queue that it may be in."""
        change = self._change
        if other.document_id in change.document_ids or other.commit in self._commits or self._follows_on_trunk(other):
            return False
        is_by_author = other.author is not None and other.author == change.author
        if other.is_trunk:
            # Beside a trunk that has a name, a job that names no branch may be a trial of the change.
            return not (is_by_author and change.trunk and not other.branch and not change.is_trunk)
        is_ahead = self._is_queued and other.created_at <= change.started_at - _QUEUED_AHEAD
        is_nameless = None in (other.author, change.author)
        return not (
            (_is_queued(other) and not is_ahead)
            or is_by_author
            or other.pull_request in self._pull_requests
            or self._shares_branch(other, self._branches)
            or (is_nameless and abs(other.created_at - change.started_at) < _PUSHED_TOGETHER)
        )

    def may_hold_the_change(self, other: Attempt) -> bool:
        return other.is_trunk and self._merged_at is not None and other.pushed_at >= self._merged_at

    def attempts_of(self, job: RedJob) -> Sequence[Attempt]:
        """The change's own, oldest first."""
        return [*self._own.get(job.stored.job, ()), *job.attempts] if job.stored else job.attempts

    def below(self, job: RedJob) -> Attempt | None:
        """The job's last attempt on what the change is built on, where that is another change and not the trunk."""
        return self._below.get(job.stored.job) if job.stored else None

    def of(self, job: RedJob) -> list[list[Attempt]]:
        """Those of the same job. A pasted log could be of several jobs, and then there is a list for each."""
        named = self._history.attempts_like(job.name) if job.stored else self._named_by_a_person(job)
        fitting = [one for one in named if self.admits(one) and not job.hardware.differs_from(one.hardware)]
        if job.stored:
            return [_with_labels_of(job.stored, [one for one in fitting if one.workflow == job.workflow])]
        by_job: dict[object, list[Attempt]] = defaultdict(list)
        for one in fitting:
            if job.workflow in (None, one.workflow):
                by_job[one.workflow, self._history.shared_name(one.job_name), one.runner_labels].append(one)
        in_use = [own for own in by_job.values() if self._is_recent(own[-1])]
        on_trunk = [own for own in in_use if any(one.is_trunk for one in own)]
        return on_trunk or in_use or list(by_job.values()) or [[]]

    def _named_by_a_person(self, job: RedJob) -> Sequence[Attempt]:
        """The name is taken as part of a name, unless a job that is in use has just that one."""
        exact = self._history.attempts_like(job.name) if job.name else ()
        if job.attempts or any(map(self._is_recent, exact)):
            return exact
        return [one for one in self._history.attempts if (job.name or "") in (one.job_name or "")] or exact

    def _is_recent(self, other: Attempt) -> bool:
        return other.created_at >= (self._change.base_at or self._change.started_at) - BASELINE_LASTS


def _is_queued(attempt: Attempt) -> bool:
    return attempt.event in _QUEUE_EVENTS or bool(_QUEUE_BRANCH.search(attempt.branch or ""))


def _with_labels_of(own: Attempt, others: Sequence[Attempt]) -> list[Attempt]:
    """Other labels may hide another toolkit. They count only where the trunk has its own pool of the same GPU."""
    same = [one for one in others if one.runner_labels == own.runner_labels or one.job == own.job]
    if any(one.is_trunk for one in same):
        return same

    def is_like(other: Attempt) -> bool:
        ours, theirs = own.hardware, other.hardware
        is_same_gpu = (ours.gpu_model and theirs.gpu_model) or (ours.gpu_arch and theirs.gpu_arch)
        return bool(is_same_gpu) or not own.runner_labels or other.runner_labels in ((), own.runner_labels)

    return list(filter(is_like, others))
