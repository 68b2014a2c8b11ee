"""The report as a web page and as Markdown. Templates escape every value, so text from logs stays text."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from mining import dates
from mining.assets import PACKAGE
from mining.present import health, phrases, queue_notes, templating
from mining.present.charts import Chart
from mining.records import PAGE_MARKER, Row
from mining.reports import gathering, model, wording
from mining.reports.folder import Previous
from mining.reports.links import Explorer, document_path
from mining.reports.model import WeeklyReport
from mining.text.cells import markdown_text

_TEMPLATES = PACKAGE / "reports" / "templates"


def html_page(report: WeeklyReport, drawn: list[Chart], previous: Previous | None, explorer: Explorer) -> str:
    return _html().get_template("report.html").render(report=report, drawn=drawn, previous=previous, explorer=explorer)


def index_page(weeks: Sequence[Row], stamp: str) -> str:
    """Each has its `week`, and either its report's `summary` or the lake's totals."""
    return _html().get_template("index.html").render(weeks=weeks, stamp=stamp)


def markdown_page(report: WeeklyReport, chart: str | None, explorer: Explorer) -> str:
    return _markdown().get_template("report.md").render(report=report, chart=chart, explorer=explorer)


def download_name(week: str, suffix: str) -> str:
    return f"failmine-{week}.{suffix}"


def charts_of(report: WeeklyReport) -> list[Chart]:
    rows = {(row["backend"], row["week"]): row for row in report.platform_weeks}
    # An empty place would read as a week in which all went well.
    labels = [f"W{week:%V}{' n/a' * all(each != week for _, each in rows)}" for week in report.weeks]

    def chart(caption: str, key: str) -> Chart:
        series = {name: [rows.get((name, week), {}).get(key) for week in report.weeks] for name in phrases.PLATFORMS}
        drawn = {name: values for name, values in series.items() if any(values)}
        return Chart(caption, labels, drawn, key == "share", report.accelerators)

    for key, row in rows.items():
        if report.has_rates and row["total_jobs"] >= phrases.FEWEST_FOR_PERCENT:
            rows[key] = row | {"share": 100 * row["failed_jobs"] / row["total_jobs"]}
    every = (
        chart("Failed jobs a week", "failed_jobs"),
        chart("Share of jobs that failed", "share"),
        chart("Reported failures a week", "reports"),
    )
    return [each for each in every if _has_a_line(each) or (each.series and not each.is_share)][:2]


def _has_a_line(chart: Chart) -> bool:
    """A lone dot shows no trend."""
    return any(sum(value is not None for value in values) > 1 for values in chart.series.values())


@cache
def _markdown() -> jinja2.Environment:
    environment = _environment(autoescape=False, finalize=_markdown_value)
    environment.filters["link"] = _markdown_link
    return environment


@cache
def _html() -> jinja2.Environment:
    files = (_TEMPLATES / "page.js", PACKAGE / "present" / "static" / "shared.css", _TEMPLATES / "page.css")
    script, *styles = (file.read_text(encoding="utf-8") for file in files)
    environment = _environment()
    environment.globals.update(
        generator=Markup(PAGE_MARKER),
        style=Markup("".join(styles)),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        download_name=download_name,
        document_path=document_path,
        monday_of=dates.parse_week,
    )
    return environment


def _environment(**options: Any) -> jinja2.Environment:
    environment = templating.environment(_TEMPLATES, keep_trailing_newline=True, **options)
    environment.globals.update(
        wording=wording,
        model=model,
        health=health,
        queue_notes=queue_notes,
        rows_a_platform=gathering.ROWS_A_PLATFORM,
        red_jobs_listed=gathering.RED_JOBS,
        changes_a_trend=gathering.CHANGES_A_TREND,
    )
    return environment


def _markdown_value(value: object) -> str:
    return value if isinstance(value, Markup) else markdown_text("" if value is None else str(value))


def _markdown_link(text: str, url: str | None) -> Markup:
    target, label = phrases.web_url(url), markdown_text(text)
    return Markup(f"[{label}]({quote(target, safe=':/?#@!$&*+,;=%')})" if target else label)
