"""What a source's earlier pulls leave to the next. Each pull has a row of its own, so that they can run side by side.

The view `internal.unpulled` says which times are missing.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from mining.lake.lake import Lake
from mining.lake.schema.pulls import PULLS
from mining.sources.settings import SourceSettings
from mining.warehouse.database import reading

# The start of a window with no lower bound.
BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)

Row = Mapping[str, Any]


class Span(NamedTuple):
    since: datetime
    until: datetime


@dataclass(frozen=True)
class Cursor:
    """All that changed from `history_start` up to `newest` is stored, except in the `holes`, which are oldest first."""

    history_start: datetime
    newest: datetime
    holes: tuple[Span, ...] = ()
    unfinished: tuple[str, ...] = ()

    @property
    def position(self) -> datetime:
        """Up to here nothing is missing."""
        return self.holes[0].since if self.holes else self.newest


def pulls_of(lake: Lake, source: SourceSettings) -> list[Row]:
    """Oldest first."""
    rows = lake[PULLS].find("cursor_key", [source.cursor_key]).to_pylist()
    return sorted(rows, key=lambda row: row["started_at"])


def read_cursor(lake: Lake, source: SourceSettings) -> Cursor | None:
    """None before the source's first pull."""
    moving = [row for row in pulls_of(lake, source) if row["moves_cursor"]]
    if not moving:
        return None
    start = source.since or moving[-1]["history_start"]
    with reading(lake) as database:
        *closed, last = database.rows("pulls/unpulled", cursor_key=source.cursor_key)
    holes = (Span(max(start, row["since"] or start), row["until"]) for row in closed if row["until"] > start)
    return Cursor(start, max(start, last["since"] or start), tuple(holes), _unfinished(moving))


def is_first(pulls: Sequence[Row]) -> bool:
    """Whether no pull has reached the present yet. A CI source starts there."""
    own = [row for row in pulls if row["purpose"] in ("first", "update")]
    if not own:
        return True
    newest = max(own, key=lambda row: (row["window_start"] or BEGINNING, row["started_at"]))
    has_reached = newest["outcome"] == "done" or (newest["is_ci"] and newest["stored_through"] is not None)
    return newest["purpose"] == "first" and not has_reached and not any(row["purpose"] != "first" for row in own)


def state_at(moment: datetime, pulls: Sequence[Row]) -> dict[str, Any]:
    """Empty unless a pull has stopped just there."""
    rows = [row for row in pulls if row["moves_cursor"] and row["stored_through"] and row["stored_through"] <= moment]
    rows.sort(key=lambda row: (row["stored_through"], row["stored_at"]))
    state: dict[str, Any] = {}
    for row in rows if rows and rows[-1]["stored_through"] == moment else ():
        state |= json.loads(row["resume_state"] or "{}")
    return state


def read_ahead_in(window: Span, pulls: Sequence[Row], *, is_backfill: bool) -> frozenset[str]:
    """A backfill goes on from those that stopped early. After one has ended, the next reads everything again."""
    tags: set[str] = set()
    for row in pulls:
        if row["moves_cursor"] == is_backfill or not row["stored_from"]:
            continue
        if row["window_start"] < window.until and row["stored_from"] > window.since:
            tags.update(row["read_ahead"] or ())
        if is_backfill and row["outcome"] == "done":
            tags.clear()
    return frozenset(tags)


def _unfinished(rows: Sequence[Row]) -> tuple[str, ...]:
    stored = [row for row in rows if row["stored_through"] is not None]
    # A pull that catches up takes over all that was left before it started, and states what is still left.
    taken_over = max((row["started_at"] for row in stored if row["catches_up"]), default=BEGINNING)
    return tuple(sorted({key for row in stored if row["stored_at"] >= taken_over for key in row["unfinished"] or ()}))
