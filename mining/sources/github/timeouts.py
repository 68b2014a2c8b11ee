"""Finds the jobs that ran out of time. GitHub calls them cancelled, and only an annotation says why."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from mining import dates
from mining.records import Row
from mining.sources.base import Gap
from mining.sources.ci.builds import seconds_between
from mining.sources.github.api import PAGE_SIZE
from mining.sources.http.client import Client

NEEDS_CHECKS = "needs Checks: read, which a fine-grained token cannot have; use a classic token or an App"
_WORDS = "exceeded the maximum execution time"
_SHORTEST_TIMEOUT_S = 60
_DEFAULT_TIMEOUT_S = 6 * 3600
_ONE_CANCELLATION = timedelta(minutes=1)


class Timeouts:
    def __init__(self, client: Client, repository_path: str) -> None:
        self._client = client
        self._path = repository_path
        self._is_refused = False

    def among(self, jobs: Sequence[Row]) -> tuple[dict[int, str], list[Gap]]:
        """What GitHub says of each job that timed out, by its id."""
        cancelled = [job for job in jobs if job["conclusion"] == "cancelled" and _duration(job) >= _SHORTEST_TIMEOUT_S]
        reasons: dict[int, str | None] = {}
        for group in _ended_together(cancelled):
            # A new push cancels dozens of jobs at once. Had any timed out, so would the first to end or the longest.
            for likeliest in (group[0], max(group, key=_duration)):
                if likeliest["id"] not in reasons:
                    reasons[likeliest["id"]] = self._reason(likeliest)
            if any(reasons.get(job["id"]) for job in group):
                reasons |= {job["id"]: self._reason(job) for job in group if job["id"] not in reasons}
        gaps = [
            Gap("timeout_unchecked", f"cannot tell whether {job.get('html_url')} timed out: that {NEEDS_CHECKS}")
            for job in cancelled
            if self._is_refused and not reasons.get(job["id"])
        ]
        return {number: reason for number, reason in reasons.items() if reason}, gaps

    def annotations(self, job_id: object) -> list[Row] | None:
        """None where the token may not read them."""
        if self._is_refused:
            return None
        path = f"{self._path}/check-runs/{job_id}/annotations"
        reply = self._client.get_json(path, {"per_page": PAGE_SIZE}, shape=list, allow=(403, 404, 410))
        self._is_refused |= reply.status == 403
        return None if reply.status == 403 else reply.data or []

    def _reason(self, job: Row) -> str | None:
        if (notes := self.annotations(job["id"])) is not None:
            return next((note["message"] for note in notes if _WORDS in note.get("message", "")), None)
        return f"The job has {_WORDS} of 360 minutes." if _duration(job) >= _DEFAULT_TIMEOUT_S else None


def _duration(job: Row) -> float:
    started_at, ended_at = (dates.parse_optional_time(job.get(key)) for key in ("started_at", "completed_at"))
    return seconds_between(started_at, ended_at) or 0


def _ended_together(jobs: Sequence[Row]) -> Iterator[list[Row]]:
    group: list[Row] = []
    for job in sorted(jobs, key=lambda job: job["completed_at"]):
        if (
            group
            and dates.parse_time(job["completed_at"]) - dates.parse_time(group[0]["completed_at"]) > _ONE_CANCELLATION
        ):
            yield group
            group = []
        group.append(job)
    if group:
        yield group
