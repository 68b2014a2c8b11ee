"""Which change a pipeline tested. A merge request's pipelines are by default its branch's, which do not name it."""

import re
from collections.abc import Callable
from functools import cache

from mining.records import Row
from mining.sources.ci.changes import Change
from mining.sources.gitlab.api import PAGE
from mining.sources.http.client import Client

_MERGE_REQUEST_REF = re.compile(r"refs/merge-requests/(\d+)/(head|merge|train)")
_UNSEEN = (401, 403, 404)


class Changes:
    def __init__(self, client: Client, is_trunk: Callable[[str | None], bool]) -> None:
        self._client = client
        self._is_trunk = is_trunk
        # All pipelines of a merge request share one request.
        self._rows = cache(lambda url, **params: client.rows(url, params | PAGE, allow=_UNSEEN))
        self._row = cache(lambda url: client.json(url, allow=_UNSEEN) or {})

    def of(self, project_url: str, pipeline: Row, commit: Row, asked: int | None) -> Change:
        """`commit` is as the jobs state it. `asked` is the merge request among whose pipelines this one was found."""
        change = Change(pipeline["sha"], pipeline["ref"], commit.get("author_name"))
        if found := _MERGE_REQUEST_REF.fullmatch(pipeline["ref"]):
            # Except on `head`, it ran on a merge of the target branch with the change.
            parents = iter(() if found[2] == "head" else commit.get("parent_ids") or ())
            base, head = next(parents, None), next(parents, None)
            change = change._replace(pull_request=int(found[1]), base_commit=base, head_commit=head)
        elif (named := change.as_its_branch_says()).pull_request or self._is_trunk(change.branch):
            # Such a name is a mirror's, and its number is GitHub's.
            return named
        with self._client.odd_rows.left_out():
            return self._completed(change, project_url, pipeline, change.pull_request or asked)
        return change

    def paths_of(self, project_url: str, number: int) -> tuple[str, ...]:
        rows = self._rows(f"{project_url}/merge_requests/{number}/diffs")
        return tuple(sorted({row[side] for row in rows for side in ("old_path", "new_path")}))

    def trial_merges_of(self, project_url: str, commit: str) -> list[Row]:
        """The pipelines that tested it merged into a target branch. GitLab lists them under that merge's commit."""
        commits = f"{project_url}/repository/commits"
        return [
            pipeline
            for request in self._rows(f"{commits}/{commit}/merge_requests")
            for pipeline in self._rows(f"{project_url}/merge_requests/{request['iid']}/pipelines")
            if (found := _MERGE_REQUEST_REF.fullmatch(pipeline["ref"])) and found[2] != "head"
            if commit in self._row(f"{commits}/{pipeline['sha']}").get("parent_ids", ())[1:]
        ]

    def _completed(self, change: Change, project_url: str, pipeline: Row, number: int | None) -> Change:
        url = f"{project_url}/merge_requests"
        request = self._row(f"{url}/{number}") if number else self._of_branch(url, pipeline)
        # The default branch stays the trunk, also while a merge request proposes to merge it elsewhere.
        if request and (change.pull_request or change.branch != self._row(project_url).get("default_branch")):
            change = change._replace(pull_request=request["iid"], target_branch=request["target_branch"])
        if change.base_commit or not change.pull_request:
            return change
        versions = self._rows(f"{url}/{change.pull_request}/versions")
        bases = (row.get("base_commit_sha") for row in versions if row.get("head_commit_sha") == change.commit)
        return change._replace(base_commit=next(bases, None))

    def _of_branch(self, url: str, pipeline: Row) -> Row | None:
        """A branch's name may be used again after a merge, and a fork may have a branch of the same name."""
        began_at = pipeline.get("created_at") or pipeline["updated_at"]

        def is_its(request: Row) -> bool:
            ended_at = request.get("merged_at") or request.get("closed_at") or began_at
            is_current = request.get("sha") == pipeline["sha"] or request["created_at"] <= began_at <= ended_at
            return bool(is_current and request.get("source_project_id") == request["target_project_id"])

        return next(filter(is_its, self._rows(url, source_branch=pipeline["ref"], state="all")), None)
