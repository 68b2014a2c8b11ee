"""The public Python functions. Each imports what it needs when called, so that `import mining` is quick."""

import os
from datetime import datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import duckdb

    from mining.config import Config

_Path = str | os.PathLike[str]


def explain(
    log: _Path, *, config: _Path | None = None, lake: _Path | None = None, project: str | None = None
) -> list[dict[str, Any]]:
    """The failures in one log or report, as `failmine explain --format json` gives them. Needs no lake.

    `log` is the text as a string, or a `pathlib.Path` to a file. If there is a lake, the project's lessons apply.
    """
    from mining.config import load_config
    from mining.diagnosis.explanation import as_rows
    from mining.matching.explaining import explained
    from mining.progress import Progress

    settings = load_config(config, lake)
    return as_rows(explained(settings, log, project, Progress(), needs_lake=bool(lake or project)))


def match(
    log: _Path, *, lake: _Path | None = None, config: _Path | None = None, limit: int = 3, project: str | None = None
) -> list[dict[str, Any]]:
    """Up to `limit` known families for each error in a log, as `failmine match --format json` gives them.

    `log` is the text as a string, or a `pathlib.Path` to a file. The lake is not changed.
    """
    from mining.matching import match as matching
    from mining.matching.pasted import pasted_document
    from mining.progress import Progress

    if limit < 1:
        raise ValueError(f"limit must be at least 1, not {limit}")
    settings = _settings(config, lake)
    return matching.match(settings, pasted_document(log, settings.limits, Progress()), limit, project)


def verdict(
    log: _Path | None = None,
    *,
    job: str | None = None,
    workflow: str | None = None,
    project: str | None = None,
    pr: int | None = None,
    run: str | int | None = None,
    commit: str | None = None,
    base: str | None = None,
    at: datetime | str | None = None,
    changed: list[str] | None = None,
    pull: bool = False,
    lake: _Path | None = None,
    config: _Path | None = None,
) -> dict[str, Any]:
    """Whether a red job is a change's own fault, as `failmine verdict --format json` gives it.

    `log` is the text as a string, or a `pathlib.Path` to a file. With none, the lake's jobs of `pr`, `run` or `commit`
    are judged. With `pull`, they are first fetched from the configured CI and mined.
    `changed` lists the files that the change edits.
    """
    from mining import dates
    from mining.progress import Progress
    from mining.verdicts.asking import ask, fetch
    from mining.verdicts.formats import as_record
    from mining.verdicts.records import Question

    question = Question(
        job=job,
        workflow=workflow,
        project=project,
        pull_request=pr,
        run=None if run is None else str(run),
        commit=commit,
        base=base,
        at=None if at is None else dates.parse_moment(str(at)),
        changed=changed,
    )
    settings = _settings(config, lake)
    if pull:
        fetch(settings, question, Progress())
    return as_record(ask(settings, question, log, Progress()))


def connect(lake: _Path | None = None, *, config: _Path | None = None) -> "duckdb.DuckDBPyConnection":
    """An in-memory DuckDB connection with every view, over the lake as it is now. Connect again to see later runs."""
    from mining.analytics import connection
    from mining.lake.lake import Lake

    settings = _settings(config, lake)
    return connection.connect(Lake.open(settings.location), settings.views)


def _settings(config: _Path | None, lake: _Path | None) -> "Config":
    from mining.config import load_config
    from mining.pipeline.upgrade.steps import upgrade

    settings = load_config(config, lake)
    upgrade(settings)
    return settings
