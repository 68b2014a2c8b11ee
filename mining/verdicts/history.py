"""Reads the jobs that a change is compared with, and where each of its errors was seen."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from mining.analytics.connection import Database
from mining.records import Row
from mining.text.job_names import shard_in
from mining.verdicts.errors import INFRASTRUCTURE, MESSAGE_CHARS, error_of
from mining.verdicts.records import Attempt, Cause, Change, Error, Hardware, RedJob

WINDOW = timedelta(days=30)
# A weekly job still has a baseline.
BASELINE_LASTS = timedelta(days=8)
# Enough for a flake of one in a hundred to show.
MOST_ATTEMPTS = 500
MOST_ATTEMPTS_ELSEWHERE = 50

_BRANCH_PREFIX = re.compile(r"^(?:refs/heads/|refs/remotes/origin/|origin/)")
# Gerrit gives each push of a change a name of its own.
_PATCH_SET = re.compile(r"^(refs/changes/\d+/\d+)/\d+$")

# Documents, each with the line of the error in it.
Lines = dict[str, int]


class Sighting(NamedTuple):
    """One error in one role, with each document that has it: its id, the error's line, and how often it is there."""

    error: Error
    role: str
    category: str
    error_type: str | None
    places: Sequence[tuple[str, int, int]]


@dataclass(frozen=True, kw_only=True)
class Seen:
    """Where one error is, in whatever job."""

    # The job failed with it.
    hits: Lines
    survivals: Lines
    # In any role.
    present: Lines
    # The same test or step failed with an error of the same kind.
    alike: Lines
    # The same test had any error.
    in_test: Lines
    # The same test failed with it, under any parameters.
    in_function: Lines

    def line_in(self, document_id: str) -> int | None:
        places = (self.hits, self.present, self.in_function, self.alike)
        return next(filter(None, (lines.get(document_id) for lines in places)), None)


class History:
    """`attempts` are oldest first. `shared` gives, for a job's name, the name that it shares with its other shards."""

    def __init__(self, attempts: Sequence[Attempt], sightings: Iterable[Sighting], shared: dict[str, str]) -> None:
        self.attempts = attempts
        self.by_document = {one.document_id: one for one in attempts}
        self._shared = shared
        self._by_name: dict[str, list[Attempt]] = defaultdict(list)
        for one in attempts:
            self._by_name[self.shared_name(one.job_name)].append(one)
        self._by_error: dict[Error, list[Sighting]] = defaultdict(list)
        self._anywhere: dict[Error, list[Sighting]] = defaultdict(list)
        self._by_place: dict[tuple[str | None, str | None], list[Sighting]] = defaultdict(list)
        self._by_function: dict[tuple[Error, str, str], list[Sighting]] = defaultdict(list)
        for seen in sightings:
            self._by_error[seen.error].append(seen)
            self._anywhere[seen.error.anywhere].append(seen)
            self._by_place[seen.error.test, seen.error.step].append(seen)
            if seen.error.test and seen.role == "cause":
                self._by_function[_in_function(seen.error)].append(seen)

    def shared_name(self, name: str | None) -> str:
        """The name that a job shares with its other shards."""
        return self._shared.get(name or "", name or "")

    def attempts_like(self, name: str | None) -> Sequence[Attempt]:
        """Of the jobs with that name and of their other shards, oldest first."""
        return self._by_name.get(self.shared_name(name), ())

    def seen(self, cause: Cause) -> Seen:
        error = cause.error
        same = self._by_error.get(error, [])
        # A linter's other findings are no more like this one than any other error is.
        in_place = [] if error.file else self._by_place.get((error.test, error.step), [])
        return Seen(
            hits=_failed_with(cause, same),
            survivals=_lines(one for one in same if one.role == "survived"),
            present=_lines(same),
            alike=_lines(one for one in in_place if one.role == "cause" and _is_alike(cause, one)),
            in_test=_lines(in_place if error.test else ()),
            in_function=_lines(self._by_function.get(_in_function(error), ())),
        )

    def anywhere(self, error: Error) -> Lines:
        """In any role, test and step."""
        return _lines(self._anywhere.get(error.anywhere, ()))

    def in_one_test(self, error: Error) -> dict[str, tuple[str | None, int]]:
        """The documents in which just one test failed with the error, each with that test and the error's line."""
        tests: dict[str, dict[str | None, int]] = defaultdict(dict)
        for seen in self._anywhere.get(error.anywhere, ()):
            for document_id, line, _ in seen.places if seen.error.test and seen.role == "cause" else ():
                tests[document_id][seen.error.test] = line
        return {document_id: own.popitem() for document_id, own in tests.items() if len(own) == 1}


def _failed_with(cause: Cause, same: Sequence[Sighting]) -> Lines:
    """Every GPU call fails after some errors, so a victim of one shows nothing about its own test."""
    failed = [seen for seen in same if seen.role == "cause" or (seen.role == "victim" and not cause.is_gpu)]
    times: Counter[str] = Counter()
    for seen in failed:
        for document_id, _, repeats in seen.places:
            times[document_id] += repeats if cause.counts_repeats else 1
    return {document_id: line for document_id, line in _lines(failed).items() if times[document_id] >= cause.times}


def _is_alike(cause: Cause, other: Sighting) -> bool:
    is_same_kind = (other.category, other.error_type) == (cause.category, cause.error_type)
    return other.error.family_id == cause.error.family_id or (cause.test_id is not None and is_same_kind)


def read_history(
    database: Database, change: Change, jobs: Sequence[RedJob], names: Sequence[Row], at: datetime
) -> History:
    """`names` are the project's jobs, each with its shard."""
    causes = [cause for job in jobs for each in (job, *job.not_retried) for cause in each.causes]
    shared = {row["job_name"] or "": unsharded(row["lasting_name"], row["shard"]) or "" for row in names}
    wanted = {shared.get(job.name or "") for job in jobs}
    typed = [job.name or "" for job in jobs if not job.stored]
    cutoff = min(change.base_at or change.started_at, change.started_at)
    asked = {
        "project": change.project,
        "since": cutoff - WINDOW,
        "at": at,
        "names": [name for name, common in shared.items() if common in wanted or any(part in name for part in typed)],
        "families": list({error.family_id for cause in causes for error in (cause.error, *cause.followers)}),
        "infrastructure": list({cause.error.family_id for cause in causes if cause.category in INFRASTRUCTURE}),
    }
    tests = list({cause.test_id for cause in causes})
    sightings = database.rows("verdicts/sightings", tests=tests, message_chars=MESSAGE_CHARS, **asked)
    attempts = database.rows(
        "verdicts/attempts",
        trunk=change.trunk,
        branches=list(filter(None, (change.parent_branch, None if change.pull_request else change.branch))),
        base=change.base_commit,
        base_at=change.base_at,
        started_at=change.started_at,
        lately=cutoff - BASELINE_LASTS,
        most=MOST_ATTEMPTS,
        most_elsewhere=MOST_ATTEMPTS_ELSEWHERE,
        **asked,
    )
    return History(
        [attempt_from(row) for row in attempts],
        (Sighting(error_of(row), row["role"], row["category"], row["error_type"], row["places"]) for row in sightings),
        shared,
    )


def attempt_from(row: Row) -> Attempt:
    plain = ("document_id", "external_id", "url", "job_name", "workflow", "shard", "runner", "created_at", "duration_s")
    run = ("attempt", "conclusion", "is_trunk", "is_proposal", "event", "run_id", "stage_reached", "tests_finished")
    change = ("commit", "pull_request", "author", "base_commit")
    own, shared = hardware_of(*row["own_platform"]), hardware_of(*row["job_platform"])
    agrees = own.backend in (None, shared.backend)
    return Attempt(
        **{name: row[name] for name in (*plain, *run, *change)},
        branch=short_name(row["branch"]),
        target_branch=short_name(row["target_branch"]),
        pushed_at=row.get("pushed_at") or row["created_at"],
        job=row["lasting_key"] or row["job_key"] or row["project"],
        runner_labels=tuple(sorted(row["runner_labels"] or ())),
        hardware=Hardware(*(ours or its for ours, its in zip(own, shared, strict=True))) if agrees else own,
        is_accounted_for=row["conclusion"] == "success" or bool(row["is_accounted_for"]),
        suites_ran=None if row["suites_ran"] is None else frozenset(row["suites_ran"]),
        failed_in=frozenset(row.get("failed_in") or ()),
    )


def hardware_of(backend: str, is_weak: bool, gpu_arch: str | None, gpu_model: str | None, os: str) -> Hardware:
    return Hardware(
        None if is_weak or backend == "unknown" else backend, gpu_arch, gpu_model, None if os == "unknown" else os
    )


def short_name(branch: str | None) -> str | None:
    return branch and _PATCH_SET.sub(r"\1", _BRANCH_PREFIX.sub("", branch))


def unsharded(name: str | None, shard: str | None) -> str | None:
    """The name that a job's shards share: "test (gpu, 2, 5)" with the shard 2/5 gives "test (gpu, )"."""
    numbers = re.findall(r"\d+", shard or shard_in(name or "") or "")[:2]
    if not name or not numbers:
        return name
    words = list(re.finditer(r"(?<![\w.])\d+(?![\w.])", name))
    places = []
    for word, following in zip(words, [*words[1:], None], strict=False):
        if word[0] == numbers[0]:
            has_count = following and [following[0]] == numbers[1:] and following.start() - word.end() <= 4
            places.append((word.start(), following.end() if following and has_count else word.end()))
    start, end = max(reversed(places), key=lambda place: place[1] - place[0], default=(0, 0))
    return name[:start] + name[end:]


def _lines(sightings: Iterable[Sighting]) -> Lines:
    return {document_id: line for seen in sightings for document_id, line, _ in seen.places}


def _in_function(error: Error) -> tuple[Error, str, str]:
    """With its test's file and name. A class may be made for each set of parameters."""
    parts = (error.test or "").partition("[")[0].split("::")
    return error.anywhere, parts[0], parts[-1]
