"""Pulls sources into the lake. Each pull of one window is safe to repeat, and to run beside any other."""

import dataclasses
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any

from mining import dates
from mining.config import Config
from mining.errors import UsageError
from mining.lake.lake import Lake
from mining.pipeline.pull.cursors import BEGINNING, Span, pulls_of, read_ahead_in, read_cursor, state_at
from mining.pipeline.pull.plan import PullTask, check_span, parts_left, plan
from mining.pipeline.pull.record import Puller, PullRecord, PullSummary, SourcePull
from mining.pipeline.pull.runs import follow_links_with
from mining.progress import Progress
from mining.sources.base import Window
from mining.sources.budget import Budget
from mining.sources.durations import spoken
from mining.sources.settings import SourceSettings
from mining.sources.targets import sources_for

__all__ = ["PullSummary", "PullTask", "plan_pulls", "plan_rest", "pull", "pull_window"]

_QUIET = Progress()


def pull(
    config: Config,
    targets: Sequence[str] = (),
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    progress: Progress = _QUIET,
    on_stored: Callable[[], None] = lambda: None,
) -> PullSummary:
    """Pull the targets, else the configured sources. With `since` or `until` it is a backfill: no cursor moves.

    A source that fails does not stop the others; the summary names it. `on_stored` is called after each commit of
    new or changed documents, perhaps from another thread.
    """
    check_span(since, until)
    sources = sources_for(targets, config.sources, progress)
    lake = Lake.open_or_create(config.location)
    puller = Puller(lake, config, progress, Budget(), on_stored)
    # Sources may share a quota. CI goes before trackers, and all that is new before the past.
    ordered = sorted(sources, key=lambda source: source.type != "files" and not source.service.is_ci)
    tasks = [(source, task) for source in ordered for task in plan(puller.lake, source, since, until, 1, progress)]
    results = {source.name: _pull(puller, source, task) for source, task in tasks if task["purpose"] != "past"}
    working = [source for source in (*config.sources, *sources) if _is_done(results.get(source.name))]
    for linked in follow_links_with(puller, working):
        results[linked.source] = results[linked.source].then(linked) if linked.source in results else linked
    for source, task in tasks:
        if task["purpose"] == "past" and _is_done(results[source.name]):
            results[source.name] = results[source.name].then(_pull(puller, source, task))
    names = dict.fromkeys([*(source.name for source in sources), *results])
    return PullSummary(tuple(results[name] for name in names))


def plan_pulls(
    config: Config,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    windows: int = 1,
    time_limit: timedelta | None = None,
) -> list[PullTask]:
    """Split what each configured source has to pull into tasks for `pull_window`, `windows` of which may run at once.

    With a `time_limit` they pause after that long and leave out the past; `plan_rest` then gives what remains.
    A backfill has no cursor to go on from, so it gets no limit.
    """
    check_span(since, until)
    lake = Lake.open_or_create(config.location)
    tasks = [task for source in config.sources for task in plan(lake, source, since, until, windows, _QUIET)]
    if time_limit is None or since or until:
        return tasks
    deadline = (dates.now() + time_limit).isoformat()
    return [task | {"deadline": deadline} for task in tasks if task["purpose"] != "past"]


def plan_rest(config: Config, *, began_at: datetime, windows: int = 1) -> list[PullTask]:
    """What the pulls since `began_at` had no time for, and the past. A source that failed or is limited waits."""
    lake = Lake.open_or_create(config.location)
    return [task for source in config.sources for task in _rest_of(lake, source, began_at, windows)]


def _rest_of(lake: Lake, source: SourceSettings, began_at: datetime, windows: int) -> list[PullTask]:
    rows = [row for row in pulls_of(lake, source) if row["started_at"] >= began_at]
    # A task that was tried again is as its last try left it. A CI source has only one.
    new = [row for row in rows if row["purpose"] in ("first", "update")]
    last_tries = new[-1:] if source.service.is_ci else list({row["window_start"]: row for row in new}.values())
    stopped = [row for row in last_tries if row["outcome"] != "done"]
    if not last_tries or not all(row["is_out_of_time"] for row in stopped):
        return []
    return [task for task in plan(lake, source, None, None, windows, _QUIET) if stopped or task["purpose"] == "past"]


def pull_window(config: Config, task: PullTask, *, progress: Progress = _QUIET) -> SourcePull:
    """Run one task of `plan_pulls`. A failure of the source is in the result, not raised."""
    source = next((source for source in config.sources if source.name == task["source"]), None)
    if source is None:
        raise UsageError(f"the configuration has no source named {task['source']!r}")
    budget = Budget(task["sharers"], dates.parse_optional_time(task["deadline"]))
    result = SourcePull(source=source.name, outcome="done", purpose=task["purpose"])
    lake = Lake.open_or_create(config.location)
    for part in parts_left(lake, source, task):
        if _is_done(result):
            result = result.then(_pull(Puller(lake, config, progress, budget), source, part))
    return result


def _is_done(result: SourcePull | None) -> bool:
    return result is None or result.outcome == "done"


def _pull(puller: Puller, source: SourceSettings, task: PullTask) -> SourcePull:
    columns: dict[str, Any] = {"started_at": dates.now()}
    window = _window(puller.lake, source, task)
    columns |= {
        "purpose": task["purpose"],
        "window_start": window.since,
        "window_end": window.until,
        "history_start": dates.parse_optional_time(task["history_start"]),
        "moves_cursor": task["history_start"] is not None,
        "catches_up": task["catches_up"],
    }
    record = PullRecord(puller, source, columns)
    puller.progress.begin(f"Pulling {source.name}")
    return record.run(lambda connector: connector.pull(window), lambda: _what_remains(puller.lake, source, record))


def _window(lake: Lake, source: SourceSettings, task: PullTask) -> Window:
    since, until = dates.parse_optional_time(task["since"]), dates.parse_optional_time(task["until"])
    if source.type == "files":
        return Window(since, until)
    pulls, is_backfill = pulls_of(lake, source), task["history_start"] is None
    span = Span(since or BEGINNING, until or dates.now())
    state = {} if is_backfill else state_at(span.since, pulls)
    window = Window(since, until, state, read_ahead=read_ahead_in(span, pulls, is_backfill=is_backfill))
    cursor = read_cursor(lake, source) if task["catches_up"] else None
    if cursor is None:
        return window
    history = cursor.history_start if cursor.history_start < span.since else None
    return dataclasses.replace(window, catch_up_from=history, holes=cursor.holes, unfinished=cursor.unfinished)


def _what_remains(lake: Lake, source: SourceSettings, record: PullRecord) -> str | None:
    """For a CI source that has paused: how much history it lacks, and how long that will take."""
    if not source.service.is_ci:
        return None
    cursor = read_cursor(lake, source) if record.row["moves_cursor"] else None
    holes = cursor.holes if cursor else [Span(record.row["window_start"], record.row["stored_from"])]
    if not holes or holes[-1].until is None:
        return None
    seconds = sum((hole.until - hole.since).total_seconds() for hole in holes)
    since, until = (f"{moment:%Y-%m-%dT%H:%M:%SZ}" for moment in (holes[0].since, holes[-1].until))
    work = f", about {spoken(seconds * record.effort)} of pulling" if record.effort else ""
    how = "Later pulls fill that in" if cursor else f"To go on, give --since {since} --until {until}"
    return f"Still to pull: {spoken(seconds)} of history before {until}{work}. {how}; until then it has no rates"
