"""Walks a listing that is sorted by update time and changes while it is read."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from mining import dates
from mining.errors import SourceError
from mining.records import Row
from mining.sources.http.fields import OddRows

# A row's id and update time.
_Key = tuple[Any, datetime | None]

# A server may round the time that it is asked for down to the minute.
_ROUNDING = timedelta(minutes=2)


class Place(NamedTuple):
    """A page to ask for. A service that pages by token takes that, and any other the offset."""

    since: datetime | None
    offset: int = 0
    token: str | None = None


class Page(NamedTuple):
    rows: list[Row]
    is_last: bool
    next_token: str | None = None


class Batch(NamedTuple):
    """Rows that are new to this walk. With them, all that changed before `through` has been given."""

    rows: list[Row]
    through: datetime | None


def by_update_time(
    ask: Callable[[Place], Page], updated: Callable[[Row], str], since: datetime | None, odd_rows: OddRows
) -> Iterator[Batch]:
    """An edit sends a row to the end, and with offsets an unread row would slide into a page that was read.

    So each page is asked for from the last time seen. Offsets are used only inside one time, with an overlap.
    """

    def key_of(row: Row) -> _Key:
        return row["id"], dates.parse_time(updated(row))

    seen: set[_Key] = set()
    place, is_sorted, expects_overlap = Place(since), True, False
    while True:
        page = ask(place)
        # An odd row still has its place in the list.
        keys = [odd_rows.attempt(key_of, row) or (repr(row), None) for row in page.rows]
        has_slid = expects_overlap and not (keys and keys[0] in seen)
        new = [row for row, key in zip(page.rows, keys, strict=True) if key[1] and key not in seen]
        seen.update(keys)
        times = [time for _, time in keys if time]
        is_sorted = is_sorted and times == sorted(times)
        # The last row may have been edited since the search index placed it there.
        reached = times[-2:][0] if times and is_sorted and not has_slid else None
        yield Batch(new, reached)
        expects_overlap = False
        if has_slid:
            place = Place(place.since)
        elif page.is_last:
            return
        elif reached and (place.since is None or reached > place.since):
            place = Place(reached)
            seen = {key for key in seen if not key[1] or key[1] >= reached - _ROUNDING}
        elif page.next_token and page.next_token != place.token:
            place = Place(place.since, token=page.next_token)
        elif page.next_token or place.offset > len(seen):
            raise SourceError(
                "the service gives the same page again and again; check url, and any cache in front of it"
            )
        else:
            expects_overlap = len(keys) > 1
            place = Place(place.since, place.offset + len(keys) - expects_overlap)
