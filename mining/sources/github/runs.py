"""Lists a repository's workflow runs by when they were created, past the cap that GitHub puts on one query."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from itertools import count, pairwise
from typing import Any

from mining.digests import digest
from mining.records import Row
from mining.sources.base import Gap
from mining.sources.github.api import PAGE_SIZE
from mining.sources.http.client import Client
from mining.sources.http.listing import stamp

# A filtered list of runs ends here, with no error.
_MOST_RUNS_A_QUERY = 1000
_RUNS_A_SLICE = 800
_MOST_SLICES = 64
_SECOND = timedelta(seconds=1)
_NEEDED = ("id", "event", "head_sha", "created_at", "updated_at")
_OPTIONAL = """name path status conclusion head_branch html_url run_attempt workflow_id display_title
    pull_requests""".split()  # noqa: SIM905


class RunList:
    """With `known`, the `pages` of an earlier list, a page that has not changed costs no quota and gives no runs.

    An ETag holds for one token only, so an App, whose tokens last an hour, pays for each page.
    """

    def __init__(self, client: Client, path: str, branch: str | None, known: Mapping[str, Any] | None = None) -> None:
        # The ETag and total count of each page that was read, by a digest of its query.
        self.pages: dict[str, tuple[str, int]] = {}
        self._client = client
        self._path = path
        self._branch = branch
        self._known = known or {}

    def between(self, start: datetime, end: datetime, *, newest_first: bool) -> Iterator[Row | Gap]:
        start, end = start.replace(microsecond=0), (end - timedelta.resolution).replace(microsecond=0) + _SECOND
        if start >= end:
            return
        is_one_second = end - start <= _SECOND
        total, unlisted, runs = self._slice(start, end, reads_all=is_one_second)
        if total < _MOST_RUNS_A_QUERY or is_one_second:
            yield from sorted(runs, key=lambda run: (run["created_at"], run["id"]), reverse=newest_first)
            if unlisted:
                yield Gap("runs_unlisted", f"GitHub leaves out {unlisted:,} of {total:,} runs from {stamp(start)} on")
            return
        slices = list(pairwise(_cuts(start, end, min(total / _RUNS_A_SLICE, _MOST_SLICES))))
        for since, until in reversed(slices) if newest_first else slices:
            yield from self.between(since, until, newest_first=newest_first)

    def _slice(self, start: datetime, end: datetime, *, reads_all: bool) -> tuple[int, int, list[Row]]:
        """How many runs there are, how many of them were not listed, and the runs unless they are too many."""
        created = f"{stamp(start)}..{stamp(end - _SECOND)}"
        runs: dict[int | None, Row] = {}
        # A run that is deleted or arrives between two pages shifts the others; the counts then differ.
        for _ in range(3):
            totals, has_skipped = [], False
            for number in count(1):
                total, rows, has_more = self._page(created, number)
                totals.append(total)
                if totals[0] >= _MOST_RUNS_A_QUERY and not reads_all:
                    return totals[0], 0, []
                has_skipped |= rows is None
                runs |= {row.get("id"): row for row in rows or ()}
                if rows == [] or not has_more:
                    break
            if len(set(totals) - {0}) <= 1:
                break
        unlisted = 0 if has_skipped else max(totals[-1] - len(runs), 0)
        return totals[0], unlisted, list(self._client.odd_rows.each(slim, runs.values()))

    def _page(self, created: str, number: int) -> tuple[int, list[Row] | None, bool]:
        """The total count, the runs unless they have not changed, and whether a page follows."""
        name = digest(created, str(number), length=10)
        etag, total = self._known.get(name, (None, 0))
        params = {"created": created, "branch": self._branch, "per_page": PAGE_SIZE, "page": number}
        headers = {"If-None-Match": etag} if etag else {}
        reply = self._client.get_json(self._path, params, shape="workflow_runs", headers=headers, allow=(304,))
        if reply.ok:
            etag, total = reply.headers.get("ETag"), reply.data["total_count"]
        # A page of a query that is too wide is never read, so it may not be skipped once the query has shrunk.
        if etag and total < _MOST_RUNS_A_QUERY:
            self.pages[name] = etag, total
        if not reply.ok:
            return total, None, number * PAGE_SIZE < total
        return total, reply.data["workflow_runs"], reply.next_link is not None


def slim(run: Row) -> Row:
    """A run carries two whole repositories, and a day's runs are held at once."""
    return {
        **{key: run[key] for key in _NEEDED},
        **{key: run.get(key) for key in _OPTIONAL},
        "author": _at(run, "head_commit", "author", "name") or _at(run, "actor", "login"),
        "repository_id": _at(run, "repository", "id"),
        "head_owner": _at(run, "head_repository", "owner", "login"),
        "refs": [workflow.get("ref") or "" for workflow in run.get("referenced_workflows") or ()],
    }


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = (value or {}).get(key)
    return value


def _cuts(start: datetime, end: datetime, least_slices: float) -> list[datetime]:
    """At multiples of a power of two seconds, so that the next pull asks the same queries and their ETags hold."""
    first, last = int(start.timestamp()), int(end.timestamp())
    step = 1 << max(int((last - first) / least_slices).bit_length() - 1, 0)
    inner = range(first // step * step + step, last, step)
    return [start, *(datetime.fromtimestamp(cut, UTC) for cut in inner), end]
