"""Chooses the jobs that a red job is compared with: the same job, on code that does not hold the change."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from mining.verdicts.history import BASELINE_LASTS, History
from mining.verdicts.records import Attempt, Change, RedJob

_QUEUE_EVENTS = ("merge_group", "merge_train")
_QUEUE_BRANCH = re.compile(
    r"gh-readonly-queue/|merge-queue/|trunk-merge/|merge-requests/\d+/train|^(?:staging|trying)$"
)


class Peers:
    """Attempts of one job and of its other shards, oldest first. The red job began at `started_at`."""

    def __init__(self, attempts: Sequence[Attempt], started_at: datetime, change: Change) -> None:
        self.attempts, self.started_at = attempts, started_at
        self.by_document = {one.document_id: one for one in attempts}
        self.by_job: dict[str, list[Attempt]] = defaultdict(list)
        for one in attempts:
            self.by_job[one.job].append(one)
        self.by_name: dict[str | None, set[str]] = defaultdict(set)
        for one in attempts:
            self.by_name[one.job_name].add(one.job)
        trunk = [one for one in attempts if one.is_trunk]
        self.trunk_suites = frozenset(suite for one in trunk for suite in one.suites_ran or ())
        self.lists_suites = any(one.suites_ran is not None for one in trunk)
        lately = (change.base_at or change.started_at) - BASELINE_LASTS
        recent = {one.is_trunk for one in attempts if lately <= one.created_at <= started_at}
        self.is_on_trunk = bool(trunk)
        # Where the trunk does not run the job, other authors' changes stand in for its commits.
        self.is_among_changes = recent == {False} and not change.is_trunk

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
        for one in history.attempts:
            if not one.is_trunk and (one.base_commit in self._commits or one.target_branch in self._branches):
                self._commits |= {one.commit} if one.commit else set()
                self._branches |= {one.branch} - {None, change.trunk}
                self._pull_requests |= {one.pull_request} - {None}

    def admits(self, other: Attempt) -> bool:
        """Not the change itself, a stack built on it, its author's other changes, or a queue that it may be in."""
        change = self._change
        if other.document_id in change.document_ids or other.commit in self._commits:
            return False
        if other.is_trunk:
            return True
        is_queued = other.event in _QUEUE_EVENTS or _QUEUE_BRANCH.search(other.branch or "")
        return not (
            is_queued
            or other.pull_request in self._pull_requests
            or (other.branch in self._branches and None in (other.pull_request, change.pull_request))
            or (other.author is not None and other.author == change.author)
        )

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


def _with_labels_of(own: Attempt, others: Sequence[Attempt]) -> list[Attempt]:
    """Other labels may hide another toolkit. They count only where the trunk has its own pool of the same GPU."""
    same = [one for one in others if one.runner_labels == own.runner_labels]
    if any(one.is_trunk for one in same):
        return same

    def is_like(other: Attempt) -> bool:
        ours, theirs = own.hardware, other.hardware
        is_same_gpu = (ours.gpu_model and theirs.gpu_model) or (ours.gpu_arch and theirs.gpu_arch)
        return bool(is_same_gpu) or not own.runner_labels or other.runner_labels in ((), own.runner_labels)

    return list(filter(is_like, others))
