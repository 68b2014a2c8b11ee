"""Writes a week's files to a folder or S3, and the index of weeks."""

import json
import re
from collections.abc import Sequence

from mining import dates
from mining.analytics.connection import Row
from mining.errors import UsageError
from mining.lake.location import Location
from mining.records import PAGE_MARKER, REPORT_MARKER
from mining.reports import charts, pages, tables
from mining.reports.links import Explorer
from mining.reports.model import WeeklyReport

_INDEX = "index.html"
_CHART = "chart.png"
_WEEK_FOLDER = re.compile(r"\d{4}-W\d\d")


def check_folder(out: Location) -> None:
    index = (out / _INDEX).read_bytes()
    if index is not None and PAGE_MARKER.encode() not in index:
        raise UsageError(f"{out / _INDEX} is not failmine's; give the reports a folder of their own")


def write_week(
    report: WeeklyReport, out: Location, previous: pages.Previous | None, explorer: Explorer, inputs: Row
) -> None:
    """`inputs` are kept with the week, to tell later whether it is out of date."""
    data, drawn = tables.tables_of(report), charts.charts_of(report)
    downloads = {
        "md": pages.markdown_page(report, _CHART if drawn else None, explorer).encode(),
        "csv": tables.as_csv(data["families"]),
        "json": tables.as_json(report, data),
        "xlsx": tables.as_workbook(report, data),
    }
    files = {
        **{f"report.{suffix}": content for suffix, content in downloads.items()},
        # A browser keeps the name of a file that it opens from a disk, whatever the link asks for.
        **{pages.download_name(report.name, suffix): content for suffix, content in downloads.items()},
        **({_CHART: charts.png_chart(drawn)} if drawn else {}),
        "report.html": pages.html_page(report, drawn, previous, explorer).encode(),
        # Last, because it is what puts the week in the index.
        REPORT_MARKER: json.dumps(tables.heading_of(report) | inputs, indent=1).encode() + b"\n",
    }
    for name, content in files.items():
        (out / report.name / name).write_bytes(content)


def write_index(out: Location, lake_weeks: Sequence[Row]) -> None:
    """Weeks that have data but no report are listed too, with their totals."""
    weeks = {dates.week_name(row["week"]): row | {"week": dates.week_name(row["week"])} for row in lake_weeks}
    weeks |= {row["week"]: row for row in published_weeks(out)}
    (out / _INDEX).write_bytes(pages.index_page(_latest_first(list(weeks.values()))).encode())


def published_weeks(out: Location) -> list[Row]:
    """Each with its `week`, `period`, `summary` and `cautions`; the latest first, but those yet to come last."""
    weeks = (info.base_name for info in out.listing() if _WEEK_FOLDER.fullmatch(info.base_name))
    headings = ((week, (out / week / REPORT_MARKER).read_bytes()) for week in weeks)
    return _latest_first([json.loads(heading) | {"week": week} for week, heading in headings if heading])


def _latest_first(weeks: list[Row]) -> list[Row]:
    present = dates.week_name(dates.now())
    marked = (row | {"is_ahead": row["week"] > present} for row in weeks)
    return sorted(marked, key=lambda row: (not row["is_ahead"], row["week"]), reverse=True)
