"""Finds which of a change's jobs in the lake are red, and why. A retry clears only what it got as far as."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from mining.analytics.connection import Database
from mining.records import FAILED_CONCLUSIONS, UNEXPLAINED, Row
from mining.verdicts.errors import causes_in
from mining.verdicts.history import attempt_from
from mining.verdicts.records import Attempt, Cause, RedJob

FINISHED = ("success", *FAILED_CONCLUSIONS)
# More failures in a row than this make no flake any less likely.
_EARLIER_ATTEMPTS = 20
_LOG_GAPS = {
    "cut": "log_cut",
    "undecoded": "undecoded",
    "expired": "no_log",
    "missing": "no_log",
    "not_wanted": "no_log",
}


@dataclass
class Results:
    """How the jobs of one commit stand."""

    red: list[RedJob] = field(default_factory=list)
    passed: int = 0
    passed_on_retry: int = 0
    unfinished: list[Attempt] = field(default_factory=list)


def results_of(database: Database, latest: Sequence[Row], every_push: Sequence[Row]) -> Results:
    """`latest` are the attempts that are judged, and `every_push` all those of their change."""
    rows = {row["document_id"]: row for row in latest if row["conclusion"] != "skipped"}
    rows = {key: row for key, row in rows.items() if not (row["is_whole_run"] and _was_run_again(row, rows.values()))}
    failures = _failures(database, [row for row in rows.values() if row["conclusion"] in FAILED_CONCLUSIONS])
    earlier: dict[str, deque[Attempt]] = defaultdict(lambda: deque(maxlen=_EARLIER_ATTEMPTS))
    for row in every_push:
        if row["document_id"] not in rows and row["conclusion"] in FINISHED:
            earlier[(one := attempt_from(row)).job].append(one)
    results = Results()
    for attempts in _retries(map(attempt_from, rows.values())):
        finished = [one for one in attempts if one.conclusion in FINISHED]
        if attempts[-1].conclusion not in FINISHED:
            results.unfinished.append(attempts[-1])
        jobs = [_job(one, rows[one.document_id], failures[one.document_id]) for one in finished]
        if still_red := list(_uncleared(jobs)):
            before = [one for one in earlier[attempts[0].job] if one.order < attempts[0].order]
            results.red.append(replace(still_red[-1], attempts=[*before, *finished], not_retried=still_red[:-1]))
        elif attempts[-1].conclusion == "success":
            results.passed += 1
            results.passed_on_retry += any(one.conclusion in FAILED_CONCLUSIONS for one in finished)
    return results


def _was_run_again(whole: Row, rows: Iterable[Row]) -> bool:
    """Any later run like it replaces one that was cancelled. One that failed outside its jobs takes a green run."""
    runs: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        is_alike = (row["event"], row["branch"]) == (whole["event"], whole["branch"])
        if is_alike and whole["workflow"] in (None, row["workflow"]) and _number(row) > _number(whole):
            runs[row["run_id"]].append(row)
    if whole["conclusion"] == "failure":
        return any(all(row["conclusion"] == "success" for row in run) for run in runs.values())
    return bool(runs) and whole["conclusion"] == "cancelled"


def _number(row: Row) -> int:
    """Every service counts its runs upwards. Their jobs may start in any order."""
    return int(row["run_id"]) if (row["run_id"] or "").isdecimal() else 0


def _failures(database: Database, rows: Sequence[Row]) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = defaultdict(list)
    if rows:
        ids, times = [row["document_id"] for row in rows], [row["created_at"] for row in rows]
        for failure in database.rows("verdicts/failures", document_ids=ids, first=min(times), last=max(times)):
            found[failure["document_id"]].append(failure)
    return found


def _retries(attempts: Iterable[Attempt]) -> list[list[Attempt]]:
    """Each job's attempts, in order. Of two jobs with one name, a retry is taken to be of the one that did not pass."""
    jobs: list[list[Attempt]] = []
    waiting: dict[tuple[str, bool, bool], deque[list[Attempt]]] = defaultdict(deque)
    for one in attempts:
        queues = (waiting[one.job, one.is_proposal, has_passed] for has_passed in (False, True))
        queue = next((queue for queue in queues if queue and _replaces(one, queue[0][-1])), None)
        own = queue.popleft() if queue else []
        if not own:
            jobs.append(own)
        own.append(one)
        waiting[one.job, one.is_proposal, one.conclusion == "success"].append(own)
    return jobs


def _replaces(later: Attempt, earlier: Attempt) -> bool:
    """A service cancels a run as it starts the next one of the same commit."""
    return later.follows(earlier) or (earlier.conclusion == "cancelled" and later.run_id != earlier.run_id)


def _uncleared(attempts: Sequence[RedJob]) -> Iterator[RedJob]:
    """The red ones, each with what no later attempt has cleared or shown again."""
    for number, job in enumerate(attempts):
        later = attempts[number + 1 :]
        causes = [cause for cause in job.causes if not any(_settles(retry, cause) for retry in later)]
        gap = None if any(map(_ran_to_its_end, later)) else job.gap
        if causes or gap:
            yield replace(job, causes=causes, gap=gap, has_later_attempt=bool(later))


def _ran_to_its_end(retry: RedJob) -> bool:
    attempt = retry.stored
    return attempt is not None and (attempt.conclusion == "success" or (not retry.gap and bool(attempt.tests_finished)))


def _settles(retry: RedJob, cause: Cause) -> bool:
    attempt = retry.stored
    if cause.error in retry.errors:
        return True
    # A test that died of another error may not have got as far as this one.
    if attempt is None or retry.gap or (cause.error.test and cause.error.test in retry.tests):
        return False
    # With no list of suites, the tests that finished may be those of an earlier step.
    is_listed = cause.suite is not None and attempt.suites_ran is not None
    if cause.test_id and attempt.conclusion != "success" and not is_listed:
        return attempt.reached(cause) and any(step == cause.step for step, _ in attempt.failed_in)
    return attempt.reached(cause)


def _job(attempt: Attempt, row: Row, failures: Sequence[Row]) -> RedJob:
    causes = causes_in(failures, attempt.stage_reached)
    return RedJob(
        name=attempt.job_name,
        workflow=attempt.workflow,
        hardware=attempt.hardware,
        causes=causes if all(one["family_id"] for one in failures) else (),
        gap=None if attempt.conclusion == "success" else _stored_gap(row, failures),
        unaccounted=row["unaccounted"],
        stopped_early=stopped_early(attempt.stage_reached, attempt.tests_finished),
        is_allowed_to_fail=bool(row["is_allowed_to_fail"]),
        stored=replace(attempt, failed_in=frozenset((cause.step, cause.category) for cause in causes)),
    )


def _stored_gap(row: Row, failures: Sequence[Row]) -> str | None:
    if row["is_whole_run"]:
        return "outside_jobs"
    gap = gap_in(row["log_status"], row["failures_left_out"], failures, is_accounted_for=row["is_accounted_for"])
    if gap != "no_log" and not (row["is_mined"] and failures and all(one["family_id"] for one in failures)):
        return "not_mined"
    if row["conclusion"] == "timed_out":
        return "timed_out"
    # An older release did not record whether the causes cover all of a log's failures.
    return "old_rules" if gap == "unaccounted" and row["is_accounted_for"] is None else gap


def gap_in(log_status: str | None, left_out: int, failures: Sequence[Row], *, is_accounted_for: bool) -> str | None:
    """What keeps a failed job's causes from being the whole story."""
    if log_status in _LOG_GAPS:
        return _LOG_GAPS[log_status]
    if left_out:
        return "too_many_failures"
    is_explained = {one["category"] != UNEXPLAINED for one in failures if one["role"] == "cause"}
    if True not in is_explained:
        return "unexplained"
    return None if is_accounted_for and False not in is_explained else "unaccounted"


def stopped_early(stage_reached: str | None, tests_finished: bool | None) -> bool:
    return tests_finished is False or stage_reached in ("setup", "build", "collection")
