"""Reads the folder of reports. A run with nothing new gets no further, so this imports nothing that writes one."""

import json
import re
from typing import NamedTuple

from mining import dates
from mining.errors import UsageError
from mining.lake.location import Location
from mining.records import PAGE_MARKER, REPORT_MARKER, Row

INDEX = "index.html"
_WEEK_FOLDER = re.compile(r"\d{4}-W\d\d")


class Previous(NamedTuple):
    """The last earlier week with data."""

    name: str
    is_written: bool


def has_index(out: Location, stamp: str) -> bool:
    """Whether the index was written with that stamp."""
    return f'data-stamp="{stamp}"'.encode() in ((out / INDEX).read_bytes() or b"")


def check_folder(out: Location) -> None:
    index = (out / INDEX).read_bytes()
    if index is not None and PAGE_MARKER.encode() not in index:
        raise UsageError(f"{out / INDEX} is not failmine's; give the reports a folder of their own")


def published_weeks(out: Location) -> list[Row]:
    """Each with its `week`, `period`, `summary` and `cautions`; the latest first, but those yet to come last."""
    weeks = (info.base_name for info in out.listing() if _WEEK_FOLDER.fullmatch(info.base_name))
    headings = ((week, (out / week / REPORT_MARKER).read_bytes()) for week in weeks)
    return latest_first([json.loads(heading) | {"week": week} for week, heading in headings if heading])


def latest_first(weeks: list[Row]) -> list[Row]:
    present = dates.week_name(dates.now())
    marked = (row | {"is_ahead": row["week"] > present} for row in weeks)
    return sorted(marked, key=lambda row: (not row["is_ahead"], row["week"]), reverse=True)
