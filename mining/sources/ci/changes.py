"""Which change a job tested."""

import re
from typing import NamedTuple

_MERGE_QUEUE = re.compile(r"gh-readonly-queue/(.+)/pr-(\d+)-([0-9a-f]{40})")
# Bots push a pull request's commit under these names, so that it is tested by `push`: PyTorch's, and RAPIDS'.
_COPY_OF_PULL_REQUEST = re.compile(r"(?:ciflow/.+|pull-request)/(\d{1,9})")


class Change(NamedTuple):
    """These are fields of `Document`."""

    commit: str | None = None
    branch: str | None = None
    author: str | None = None
    pull_request: int | None = None
    base_commit: str | None = None
    target_branch: str | None = None
    changed_paths: tuple[str, ...] = ()
    head_commit: str | None = None

    def as_its_branch_says(self) -> "Change":
        if queued := _MERGE_QUEUE.fullmatch(self.branch or ""):
            return self._replace(target_branch=queued[1], pull_request=int(queued[2]), base_commit=queued[3])
        copied = _COPY_OF_PULL_REQUEST.fullmatch(self.branch or "")
        return self._replace(pull_request=int(copied[1])) if copied else self
