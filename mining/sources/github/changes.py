"""Which change a workflow run tested."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from mining.records import Row
from mining.sources.ci.changes import Change
from mining.sources.github.api import PAGE_SIZE
from mining.sources.http.client import Client

# These runs carry the default branch and its commit, whatever they check out.
_EVENTS_OF_UNKNOWN_CODE = ("issue_comment", "workflow_run", "repository_dispatch")
_PULL_REF = re.compile(r"refs/pull/(\d+)/")
_UNSEEN = (403, 404, 410)


class Pull(NamedTuple):
    """A pull request as it is today."""

    number: int
    head: str
    base: str
    target_branch: str | None
    created_at: str | None
    closed_at: str | None

    @classmethod
    def of(cls, row: Row) -> "Pull":
        base = row["base"]
        return cls(
            row["number"], row["head"]["sha"], base["sha"], base.get("ref"), row.get("created_at"), row.get("closed_at")
        )

    def was_open_at(self, stamp: str) -> bool:
        return (self.created_at or stamp) <= stamp <= (self.closed_at or stamp)


def own_branch(run: Row) -> str | None:
    """The repository's branch that the run tested; None for a pull request, whose branch may be a fork's `main`."""
    return None if run["event"] in _EVENTS_OF_UNKNOWN_CODE or _is_of_pull_request(run) else run["head_branch"]


class Changes:
    def __init__(self, client: Client, repository_path: str, is_trunk: Callable[[str | None], bool]) -> None:
        self._client = client
        self._path = f"{repository_path}/pulls"
        self._is_trunk = is_trunk
        # All workflows of a pull request share one request.
        self._pulls_from = cache(self._fetch_pulls_from)
        self._numbered = cache(self._fetch_numbered)
        self._repository = cache(lambda: client.json(repository_path, allow=_UNSEEN) or {})
        self.paths_of = cache(self._fetch_paths)

    def of(self, run: Row, asked: Pull | None = None) -> Change:
        """`asked` is the pull request by whose commit the run was found."""
        if run["event"] in _EVENTS_OF_UNKNOWN_CODE:
            return Change()
        change = Change(run["head_sha"], run["head_branch"], run["author"])
        if not _is_of_pull_request(run):
            change = change.as_its_branch_says()
            # The trunk stays the trunk, also while a pull request proposes to merge it elsewhere.
            if change.base_commit or run["event"] == "schedule" or self._is_trunk(change.branch):
                return change
        named = next((int(found[1]) for found in map(_PULL_REF.match, run["refs"]) if found), None)
        pull = asked or self._client.odd_rows.attempt(lambda run: self._pull_of(run, change, named), run)
        if pull is None:
            return change._replace(pull_request=change.pull_request or named)
        if not _is_of_pull_request(run) and change.branch == self._repository().get("default_branch"):
            return change
        # A pull request shows its base of today, which is the run's only while the head has not moved.
        base = pull.base if pull.head == change.commit else None
        return change._replace(pull_request=pull.number, base_commit=base, target_branch=pull.target_branch)

    def _pull_of(self, run: Row, change: Change, named: int | None) -> Pull | None:
        if change.pull_request:
            return None if run["conclusion"] == "success" else self._numbered(change.pull_request)
        pulls = [pull for pull in self._candidates(run) if named in (None, pull.number)]
        return max(pulls, key=lambda pull: pull.head == change.commit, default=None)

    def _candidates(self, run: Row) -> list[Pull]:
        """A run lists the open pull requests of its branch, those into forks too, and none that come from a fork."""
        listed = [row for row in run["pull_requests"] or () if row["base"]["repo"]["id"] == run["repository_id"]]
        if listed or not (run["head_owner"] and run["head_branch"]):
            return list(map(Pull.of, listed))
        pulls = self._pulls_from(f"{run['head_owner']}:{run['head_branch']}")
        # A branch is pushed before its pull request is opened.
        return [pull for pull in pulls if pull.was_open_at(run["created_at"]) or pull.head == run["head_sha"]]

    def _fetch_pulls_from(self, head: str) -> list[Pull]:
        params = {"head": head, "state": "all", "per_page": PAGE_SIZE}
        return list(map(Pull.of, self._client.json(self._path, params, shape=list, allow=_UNSEEN) or ()))

    def _fetch_numbered(self, number: int) -> Pull | None:
        row = self._client.json(f"{self._path}/{number}", shape="head", allow=_UNSEEN)
        return Pull.of(row) if row else None

    def _fetch_paths(self, number: int) -> tuple[str, ...]:
        rows = self._client.rows(f"{self._path}/{number}/files", {"per_page": PAGE_SIZE}, allow=(*_UNSEEN, 422))
        return tuple(sorted({path for row in rows for path in (row["filename"], row.get("previous_filename")) if path}))


def _is_of_pull_request(run: Row) -> bool:
    return str(run["event"]).startswith("pull_request")
