"""Finds the change that a question is about: its jobs, its base, and the branch that is its trunk."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from mining import dates
from mining.analytics.connection import Database
from mining.errors import UsageError
from mining.records import Row
from mining.verdicts.history import BASELINE_LASTS, WINDOW, short_name
from mining.verdicts.records import Change, Question

END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)

# Stacking tools point a pull request at a branch of their own, which no job tests.
_STACKING_BRANCH = re.compile(r"gh/[^/]+/\d+/base$|graphite-base/|spr/|users/[^/]+/spr/")
_NAME_A_PROJECT = "name it with --project"


def names_a_change(question: Question) -> bool:
    return question.pull_request is not None or bool(question.run or question.commit)


def jobs_of(database: Database, question: Question) -> list[Row]:
    """The attempts of all the change's pushes, oldest first."""
    if not names_a_change(question):
        return []
    rows = database.rows(
        "verdicts/change_jobs",
        project=question.project,
        pull_request=question.pull_request,
        run=question.run or None,
        commit=question.commit or None,
        at=question.at or END_OF_TIME,
    )
    asked = [row for row in rows if row["is_asked"]]
    projects = {row["project"] for row in asked or rows}
    _refuse_several(projects, "projects have such jobs", _NAME_A_PROJECT)
    if question.commit:
        _refuse_several({row["commit"] for row in asked}, f"commits start with {question.commit}")
    return [row for row in rows if row["project"] in projects]


def on_last_commit(rows: Sequence[Row]) -> list[Row]:
    """Of the attempts that are asked about, those on the commit of the run that began last.

    An older run may be retried later, and an older commit may be tested again after it was merged.
    """
    asked = [row for row in rows if row["is_asked"] and row["conclusion"] != "skipped"]
    named = [row for row in asked if row["pull_request"] is not None] or asked
    runs = {row["run_id"] or row["commit"]: row for row in reversed(named)}
    last = max(runs.values(), key=lambda first: first["created_at"], default=None)
    return [row for row in asked if last and row["commit"] in (last["commit"], None)]


def job_names(database: Database, project: str | None, job: str | None = None) -> list[Row]:
    """Those of the one project that is meant."""
    names = database.rows("verdicts/job_names", project=project)
    projects = {row["project"] for row in names if row["job_name"] == job} or {row["project"] for row in names}
    _refuse_several(projects, "projects could be meant", _NAME_A_PROJECT)
    return [row for row in names if row["project"] in projects]


def change_of(
    database: Database, question: Question, rows: Sequence[Row], names: Sequence[Row], *, is_pasted: bool
) -> Change:
    """`rows` are the attempts of all its pushes."""
    latest, rows = on_last_commit(rows), _without_inherited(rows)
    proposed = [row for row in rows if row["pull_request"] is not None]
    # The pull request's own jobs know more of it than a push's that shares their commit.
    commit = _stated(latest, "commit")
    telling = [*latest, *(row for row in proposed if row["commit"] == commit)]
    # A pasted log of a pull request may be of a later push than the lake has.
    is_stored = bool(latest) and (not is_pasted or bool(question.run or question.commit))
    started_at = latest[0]["created_at"] if is_stored else question.at or dates.now()
    base = question.base or _stated(telling, "base_commit")
    project = names[0]["project"] if names else question.project or ""
    scope = {"project": project, "since": started_at - WINDOW, "at": question.at or END_OF_TIME}
    commits = _commits(rows, base)
    branches = database.rows("verdicts/branches", base=base, commits=list(commits), started_at=started_at, **scope)
    if on_trunk := [] if question.pull_request else _on_trunk(latest, proposed, branches):
        telling, proposed, base = on_trunk, [], question.base
        commits = _commits([row for row in rows if row["is_asked"]], base)
    branch = short_name(_stated(telling, "branch"))
    stated_target = branch if on_trunk else short_name(_stated(proposed or telling, "target_branch"))
    target = _below_stack(database, stated_target, branches, scope)
    is_proposed = bool(proposed) or any(row["is_proposal"] for row in telling)
    trunks = _trunks(branches, target, None if on_trunk else branch, is_proposed=is_proposed)
    based = trunks if base else []
    bases = {each for row in based for each in row["bases"]}
    _refuse_several(bases, f"commits start with {base}")
    pull_request = question.pull_request or _stated(proposed, "pull_request")
    paths = _paths(telling) if question.changed is None else question.changed
    return Change(
        project=project,
        pull_request=int(pull_request) if pull_request else None,
        commit=commit if is_stored else question.commit,
        commits=commits,
        document_ids=frozenset(row["document_id"] for row in rows),
        branch=branch,
        author=_stated(telling, "author"),
        changed_paths=paths,
        earlier_paths=() if paths or question.changed is not None else _paths(proposed),
        is_trunk=bool(on_trunk),
        started_at=started_at,
        trunk=_stated(trunks, "name") or target,
        parent_branch=None if target == stated_target else stated_target,
        trunk_last_ran_at=max(filter(None, (row["last_ran_at"] for row in trunks)), default=None),
        base_commit=bases.pop() if bases else base,
        base_at=min(filter(None, (row["base_at"] for row in based)), default=None),
        known_through=names[0]["known_through"] if names else None,
    )


def _without_inherited(rows: Sequence[Row]) -> list[Row]:
    """A pull request may be opened before its first commit, on one that the trunk has tested."""
    heads = {row["branch"] for row in rows if row["pull_request"] is not None}
    first = {row["commit"]: row for row in reversed(rows)}
    inherited = {commit for commit, row in first.items() if heads and _is_trunk_push(row, heads)}
    inherited -= {None, _stated(on_last_commit(rows), "commit")}
    return [row for row in rows if row["commit"] not in inherited]


def _is_trunk_push(row: Row, heads: set[str | None]) -> bool:
    return row["is_trunk"] and row["is_on_usual_trunk"] and row["branch"] not in heads


def _on_trunk(latest: Sequence[Row], proposed: Sequence[Row], branches: Sequence[Row]) -> list[Row]:
    """The attempts that show the commit to be of a branch that lasts. A push to a change's own branch does not."""
    if proposed:
        heads = {row["branch"] for row in proposed}
        return [row for row in latest if _is_trunk_push(row, heads)]
    named = [row for row in branches if row["name"]]
    trunks = {None, *(row["name"] for row in (*(row for row in named if row["is_stated"]), *_busiest(named)))}
    releases = {row["name"] for row in named if row["is_release"]}
    pushed = [(short_name(row["branch"]), row) for row in latest if not row["is_proposal"]]
    on_trunk = [row for name, row in pushed if row["is_trunk"] and (name in trunks or row["is_on_usual_trunk"])]
    return on_trunk or [row for name, row in pushed if name in releases]


def _below_stack(database: Database, target: str | None, branches: Sequence[Row], scope: Row) -> str | None:
    """The branch that a stack of pull requests is to be merged into, if one is stated. Any other target stays."""
    tested = {row["name"] for row in branches}
    if target and target not in tested:
        below = {row["name"]: row["target"] for row in database.rows("verdicts/stack", **scope)}
        while target in below and target not in tested:
            target = below.pop(target)
    return None if _STACKING_BRANCH.match(target or "") else target


def _trunks(branches: Sequence[Row], target: str | None, own: str | None, *, is_proposed: bool) -> list[Row]:
    """The target branch; else one that has the base; else the busiest. Jobs that name no branch always count."""
    nameless = [row for row in branches if row["name"] is None]
    if targeted := [row for row in branches if target and row["name"] == target]:
        return [*nameless, *targeted]
    # A fork's branch may be called main too.
    others = [
        row for row in branches if row["name"] and (row["name"] != own or (row["is_usual"] and not row["has_change"]))
    ]
    if with_base := [row for row in others if row["bases"]]:
        return [*nameless, max(with_base, key=lambda row: (row["is_trunk"], row["is_usual"], row["recent_commits"]))]
    if target:
        return nameless
    # A branch that is only pushed to may be a trunk of its own, unless another is clearly busier.
    rivals = others if is_proposed else [row for row in branches if row["name"]]
    busiest = [row for row in _busiest(rivals) if row in others]
    # Beside main, a pull request from develop is more likely the project's own than a fork's.
    is_own = own == "develop" == _stated(busiest, "name") and sum(bool(row["is_usual"]) for row in others) > 1
    return nameless if is_own else [*nameless, *busiest]


def _busiest(branches: Sequence[Row]) -> list[Row]:
    """Of the trunks still in use, one that has had twice the commits of any other. A closer guess could excuse."""
    trunks = [row for row in branches if row["is_trunk"] and row["last_ran_at"]]
    branches = [row for row in trunks if row["is_usual"]] or trunks
    latest = max((row["last_ran_at"] for row in branches), default=END_OF_TIME)
    in_use = [row for row in branches if latest - row["last_ran_at"] <= BASELINE_LASTS]
    in_use.sort(key=lambda row: -row["recent_commits"])
    return [] if in_use[1:] and in_use[0]["recent_commits"] < 2 * in_use[1]["recent_commits"] else in_use[:1]


def _commits(rows: Sequence[Row], base: str | None) -> frozenset[str]:
    return frozenset(row[column] for row in rows for column in ("commit", "tested_commit")) - {None, base}


def _paths(rows: Sequence[Row]) -> Sequence[str]:
    return next((row["changed_paths"] for row in reversed(rows) if row["changed_paths"]), ())


def _stated(rows: Sequence[Row], column: str) -> str | None:
    return next((row[column] for row in reversed(rows) if row[column] is not None), None)


def _refuse_several(found: set[str], problem: str, hint: str = "") -> None:
    if len(found) > 1:
        raise UsageError(f"{len(found)} {problem}, so choose one: {', '.join(sorted(found)[:5])}", hint)
