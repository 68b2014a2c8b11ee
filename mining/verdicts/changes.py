"""Finds the change that a question is about: its jobs, its base, and the branch that is its trunk."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from mining import dates
from mining.analytics.connection import Database
from mining.errors import UsageError
from mining.records import Row
from mining.verdicts.history import BASELINE_LASTS, WINDOW
from mining.verdicts.records import Change, Question

END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)

_BRANCH_PREFIX = re.compile(r"^(?:refs/heads/|refs/remotes/origin/|origin/)")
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
    latest = on_last_commit(rows)
    proposed = [row for row in rows if row["pull_request"] is not None]
    on_trunk = _on_trunk(question, latest, proposed)
    # The pull request's own jobs know more of it than a push's that shares their commit.
    commit = _stated(latest, "commit")
    telling = on_trunk or [*latest, *(row for row in proposed if row["commit"] == commit)]
    # A pasted log of a pull request may be of a later push than the lake has.
    is_stored = bool(latest) and (not is_pasted or bool(question.run or question.commit))
    started_at = latest[0]["created_at"] if is_stored else question.at or dates.now()
    base = question.base or (None if on_trunk else _stated(telling, "base_commit"))
    project = names[0]["project"] if names else question.project or ""
    own = [row for row in rows if row["is_asked"] or not on_trunk]
    commits = {row[column] for row in own for column in ("commit", "tested_commit")} - {None, base}
    branches = database.rows(
        "verdicts/branches",
        project=project,
        base=base,
        commits=list(commits),
        since=started_at - WINDOW,
        started_at=started_at,
        at=question.at or END_OF_TIME,
    )
    branch = _short(_stated(telling, "branch"))
    target = branch if on_trunk else _short(_stated(proposed, "target_branch"))
    trunks = _trunks(branches, target, None if on_trunk else branch)
    bases = {each for row in trunks for each in row["bases"]}
    _refuse_several(bases, f"commits start with {base}")
    pull_request = question.pull_request or _stated([] if on_trunk else proposed, "pull_request")
    stated_paths = next((row["changed_paths"] for row in reversed(telling) if row["changed_paths"]), ())
    return Change(
        project=project,
        pull_request=int(pull_request) if pull_request else None,
        commit=commit if is_stored else question.commit,
        commits=frozenset(commits),
        document_ids=frozenset(row["document_id"] for row in rows),
        branch=branch,
        author=_stated(telling, "author"),
        changed_paths=stated_paths if question.changed is None else question.changed,
        is_trunk=bool(on_trunk),
        started_at=started_at,
        trunk=_stated(trunks, "name"),
        trunk_last_ran_at=max(filter(None, (row["last_ran_at"] for row in trunks)), default=None),
        base_commit=bases.pop() if bases else base,
        base_at=min(filter(None, (row["base_at"] for row in trunks)), default=None),
        known_through=names[0]["known_through"] if names else None,
    )


def _on_trunk(question: Question, latest: Sequence[Row], proposed: Sequence[Row]) -> list[Row]:
    """The attempts that show the commit to be the trunk's. A push to a pull request's branch does not."""
    heads = {row["branch"] for row in proposed}
    return [
        row
        for row in latest
        if question.pull_request is None
        and row["is_trunk"]
        and (not proposed or (row["is_on_usual_trunk"] and row["branch"] not in heads))
    ]


def _trunks(branches: Sequence[Row], target: str | None, own: str | None) -> list[Row]:
    """The target branch; else one that has the base; else the busiest. Jobs that name no branch always count."""
    nameless = [row for row in branches if row["name"] is None]
    if target:
        return [*nameless, *(row for row in branches if row["name"] == target)]
    # A fork's branch may be called main too.
    others = [
        row for row in branches if row["name"] and (row["name"] != own or (row["is_usual"] and not row["has_change"]))
    ]
    if with_base := [row for row in others if row["bases"]]:
        return [*nameless, max(with_base, key=lambda row: (row["is_trunk"], row["is_usual"], row["recent_commits"]))]
    trunks = [row for row in others if row["is_trunk"] and row["last_ran_at"]]
    return [*nameless, *_busiest([row for row in trunks if row["is_usual"]] or trunks)]


def _busiest(branches: Sequence[Row]) -> list[Row]:
    """Of the branches still in use, one that has had twice the commits of any other. A closer guess could excuse."""
    latest = max((row["last_ran_at"] for row in branches), default=END_OF_TIME)
    in_use = [row for row in branches if latest - row["last_ran_at"] <= BASELINE_LASTS]
    in_use.sort(key=lambda row: -row["recent_commits"])
    return [] if in_use[1:] and in_use[0]["recent_commits"] < 2 * in_use[1]["recent_commits"] else in_use[:1]


def _stated(rows: Sequence[Row], column: str) -> str | None:
    return next((row[column] for row in reversed(rows) if row[column] is not None), None)


def _short(branch: str | None) -> str | None:
    return branch and _BRANCH_PREFIX.sub("", branch)


def _refuse_several(found: set[str], problem: str, hint: str = "") -> None:
    if len(found) > 1:
        raise UsageError(f"{len(found)} {problem}, so choose one: {', '.join(sorted(found)[:5])}", hint)
