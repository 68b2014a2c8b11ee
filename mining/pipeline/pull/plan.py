"""Decides which windows of time a source has to pull."""

from datetime import datetime, timedelta
from itertools import pairwise
from typing import TypedDict

from mining import dates
from mining.errors import UsageError
from mining.lake.lake import Lake
from mining.pipeline.pull.cursors import BEGINNING, Cursor, is_first, pulls_of, read_cursor
from mining.pipeline.pull.record import Purpose
from mining.progress import Progress
from mining.sources.settings import SourceSettings

_SHORTEST_WINDOW = timedelta(hours=1)


class PullTask(TypedDict):
    """One window of one source, as plain JSON. Times are ISO 8601, and None is no bound."""

    source: str
    # Tasks with the same host share its rate limit. Empty for files.
    host: str
    purpose: Purpose
    since: str | None
    until: str | None
    # Where the cursor is counted from. None where the task leaves the cursor alone.
    history_start: str | None
    catches_up: bool
    # How many tasks may call the host at once.
    sharers: int
    # When the task pauses, finished or not.
    deadline: str | None


def check_span(since: datetime | None, until: datetime | None) -> None:
    if since and since >= (until or dates.now()):
        raise UsageError(f"--since ({since:%Y-%m-%d %H:%M}) must be before {'--until' if until else 'now'}")


def plan(
    lake: Lake,
    source: SourceSettings,
    since: datetime | None,
    until: datetime | None,
    windows: int,
    progress: Progress,
) -> list[PullTask]:
    """What is new, in up to `windows` tasks; then a task for each hole that earlier pulls left, newest first."""

    def task(purpose: Purpose, start: datetime | None, end: datetime | None, cursor: Cursor | None = None) -> PullTask:
        return PullTask(
            source=source.name,
            host=source.host,
            purpose=purpose,
            since=_written(None if start == BEGINNING else start),
            until=_written(end),
            history_start=_written(cursor.history_start if cursor else None),
            catches_up=cursor is not None and start == cursor.newest,
            sharers=windows,
            deadline=None,
        )

    pieces = windows if source.service.splits else 1
    if source.type == "files" and (since or until):
        return [task("backfill", since or source.since, until)]
    if since or until:
        since = since or _first_start(source, until or dates.now(), progress)
        return [task("backfill", *span) for span in pairwise(_split(since, until, pieces))]
    purpose: Purpose = "first" if is_first(pulls_of(lake, source)) else "update"
    if source.type == "files":
        return [task(purpose, source.since, None)]
    cursor = read_cursor(lake, source) or Cursor(start := _first_start(source, dates.now(), progress), start)
    # Side by side, an older window would spend the quota that the newest failures need.
    bounds = _split(cursor.newest, None, 1 if source.service.is_ci else pieces)
    new = [task(purpose, start, end, cursor) for start, end in pairwise(bounds)]
    return [*new, *(task("past", *hole, cursor) for hole in reversed(cursor.holes))]


def parts_left(lake: Lake, source: SourceSettings, task: PullTask) -> list[PullTask]:
    """A CI task that is tried again has stored the newest part of its window, and need not list that again."""
    cursor = read_cursor(lake, source) if source.service.is_ci and task["history_start"] else None
    since, until = dates.parse_optional_time(task["since"]), dates.parse_optional_time(task["until"])
    if cursor is None or since is None:
        return [task]
    spans = [(max(hole.since, since), min(hole.until, until or hole.until)) for hole in reversed(cursor.holes)]
    parts = [task | {"since": _written(max(cursor.newest, since))}] if until is None else []
    return parts + [
        task | {"since": _written(start), "until": _written(end), "catches_up": False}
        for start, end in spans
        if start < end
    ]


def _first_start(source: SourceSettings, end: datetime, progress: Progress) -> datetime:
    days = source.service.recent_days
    if source.since and source.since < end:
        return source.since
    if days is None:
        return BEGINNING
    progress.notice(f"{source.name}: starting {days} days back; --since, or `since` in the configuration, goes further")
    return (end - timedelta(days=days)).replace(microsecond=0)


def _split(since: datetime, until: datetime | None, windows: int) -> list[datetime | None]:
    # Side by side, the last window ends now: the cursor must not pass the moment at which any of them was read.
    end = until or dates.now().replace(microsecond=0)
    if (count := min(windows, (end - since) // _SHORTEST_WINDOW)) < 2:
        return [since, until]
    inner = [(since + (end - since) * step / count).replace(microsecond=0) for step in range(1, count)]
    return [since, *inner, end]


def _written(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None
