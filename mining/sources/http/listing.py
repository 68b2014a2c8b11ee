"""Pages through a list that changes while it is read."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from mining import dates
from mining.errors import SourceError
from mining.records import Row
from mining.sources.http.client import Client
from mining.sources.http.transport import Params

# Whether a service includes its bound, and how it rounds it, is not promised.
_MARGIN = timedelta(seconds=1)


def stamp(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def rows_by_time(
    client: Client,
    path: str,
    params: Params,
    *,
    field: str,
    bound: str,
    start: datetime,
    newest_first: bool = False,
    **options: Any,
) -> Iterator[Row]:
    """The rows of a list that is sorted by the time in `field`, from `start` on; `bound` is that filter's name.

    By offset, an edited row would move and let an unread one slide into a page already read. So each request starts
    at the last time seen, and offsets are used only for a crowd of rows within the same seconds.
    """

    def placed(row: Row) -> tuple[Row, Any, datetime]:
        return row, row["id"], dates.parse_time(row[field])

    direction = -1 if newest_first else 1
    start = start.replace(microsecond=0)
    seen: set[tuple[Any, datetime]] = set()
    while True:
        restart, crowd_grew, pages = None, False, 0
        for rows, has_more in _pages(client, path, {**params, bound: stamp(start)}, options):
            pages += 1
            reached = start
            for row, row_id, moment in client.odd_rows.each(placed, rows):
                reached = moment.replace(microsecond=0) - direction * _MARGIN
                if (row_id, moment) not in seen:
                    seen.add((row_id, moment))
                    crowd_grew |= abs(moment - start) <= 2 * _MARGIN
                    yield row
            if has_more and (reached - start) * direction > timedelta(0):
                restart = reached
                break
        # Rows may have slid within the crowd, so it is read until it shows nothing new.
        if pages > 1 and crowd_grew:
            continue
        if restart is None:
            return
        start = restart
        seen = {entry for entry in seen if (entry[1] - start) * direction >= timedelta(0)}


def _pages(client: Client, path: str, params: Params, options: Params) -> Iterator[tuple[list[Row], bool]]:
    for reply in client.replies(path, params, shape=list, **options):
        if not all(isinstance(row, dict) for row in reply.data):
            raise SourceError(f"{reply.place} gave a list of something else than objects: check url")
        yield reply.data, reply.next_link is not None
