"""Writes a week's files to a folder or S3, and the index of weeks."""

import json
from collections.abc import Sequence

from mining import dates
from mining.lake.location import Location
from mining.present import pictures
from mining.records import REPORT_MARKER, Row
from mining.reports import pages, tables
from mining.reports.folder import INDEX, Previous, latest_first, published_weeks
from mining.reports.links import Explorer
from mining.reports.model import WeeklyReport

_CHART = "chart.png"


def write_week(report: WeeklyReport, out: Location, previous: Previous | None, explorer: Explorer, inputs: Row) -> None:
    """`inputs` are kept with the week, to tell later whether it is out of date."""
    data, drawn = tables.tables_of(report), pages.charts_of(report)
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
        **({_CHART: pictures.png(drawn)} if drawn else {}),
        "report.html": pages.html_page(report, drawn, previous, explorer).encode(),
        # Last, because it is what puts the week in the index.
        REPORT_MARKER: json.dumps(tables.heading_of(report) | inputs, indent=1).encode() + b"\n",
    }
    for name, content in files.items():
        (out / report.name / name).write_bytes(content)


def write_index(out: Location, lake_weeks: Sequence[Row], stamp: str) -> None:
    """Weeks that have data but no report are listed too, with their totals."""
    weeks = {dates.week_name(row["week"]): row | {"week": dates.week_name(row["week"])} for row in lake_weeks}
    weeks |= {row["week"]: row for row in published_weeks(out)}
    (out / INDEX).write_bytes(pages.index_page(latest_first(list(weeks.values())), stamp).encode())
