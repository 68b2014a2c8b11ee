"""Which change a build tested. A pipeline's shared libraries are checked out in the same build, usually first."""

import re

from mining.records import Row
from mining.sources.ci.changes import Change
from mining.sources.jenkins.items import Item

# What the API's `tree` must ask of a build's actions, and of the build.
ACTION_FIELDS = (
    "lastBuiltRevision[SHA1,branch[name]],libraries[version],"
    "revision[hash,pullHash,origin[hash],target[hash,head[name]]]"
)
BUILD_FIELDS = "changeSet[items[commitId,author[fullName]]],changeSets[items[commitId,author[fullName]]]"
_PULL_REQUEST = re.compile(r"(?:PR|MR)-(\d+)(?:-head|-merge)?|(?:refs/)?(?:pr|pull)/(\d+)/\w+")
_REMOTE_PREFIX = re.compile(r"^(?:refs/)?(?:remotes/)?(?:heads/|origin/)")


def actions_of(build: Row) -> list[Row]:
    return [action for action in build.get("actions") or () if action]


def change_of(job: Item, build: Row) -> Change:
    # A multibranch project states the revision that it meant to build.
    stated: Row = next((action["revision"] for action in actions_of(build) if action.get("revision")), {})
    checkout = _own_checkout(job, build)
    # GitHub's plugin calls a pull request's own commit `pullHash`, and GitLab's `origin`.
    commit = (
        stated.get("hash") or stated.get("pullHash") or stated.get("origin", {}).get("hash") or checkout.get("SHA1")
    )
    change = Change(commit, job.branch or _branch(checkout), _author(build, commit))
    number, target = _PULL_REQUEST.fullmatch(change.branch or ""), stated.get("target", {})
    if number is None:
        return change.as_its_branch_says()
    return change._replace(
        pull_request=int(number[1] or number[2]),
        base_commit=target.get("hash"),
        target_branch=target.get("head", {}).get("name"),
    )


def _own_checkout(job: Item, build: Row) -> Row:
    actions = actions_of(build)
    checkouts: list[Row] = [action["lastBuiltRevision"] for action in actions if action.get("lastBuiltRevision")]
    for version in (library.get("version") for action in actions for library in action.get("libraries") or ()):
        same = [checkout for checkout in checkouts if version in (_branch(checkout), checkout.get("SHA1"))]
        # A cached library is not checked out, and the build's own branch may have the same name. Only a library's
        # name comes without a remote's.
        if same and (len(checkouts) > 1 or (not job.is_branch and _raw_branch(same[0]) == version)):
            checkouts.remove(same[0])
    of_branch = [checkout for checkout in checkouts if job.is_branch and _branch(checkout) == job.branch]
    return (of_branch or checkouts or [{}])[0]


def _raw_branch(checkout: Row) -> str | None:
    return next((branch.get("name") for branch in checkout.get("branch") or ()), None)


def _branch(checkout: Row) -> str | None:
    name = _raw_branch(checkout)
    return name and _REMOTE_PREFIX.sub("", name)


def _author(build: Row, commit: str | None) -> str | None:
    sets = build.get("changeSets") or [build.get("changeSet") or {}]
    changes = (item for changes in sets for item in changes.get("items") or ())
    return next(
        ((item.get("author") or {}).get("fullName") for item in changes if item.get("commitId") == commit), None
    )
