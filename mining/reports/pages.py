"""The report as a web page and as Markdown. Templates escape every value, so text from logs stays text."""

import base64
import hashlib
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from mining import dates
from mining.analytics.connection import Row
from mining.assets import PACKAGE
from mining.present import phrases
from mining.records import PAGE_MARKER
from mining.reports import charts, gathering, model, wording
from mining.reports.links import Explorer, web_url
from mining.reports.model import WeeklyReport
from mining.text.cells import markdown_text, terminal_text
from mining.text.figures import counted, day, percent

_TEMPLATES = PACKAGE / "reports" / "templates"
_SPARK_WIDTH, _SPARK_HEIGHT = 96, 24


class Previous(NamedTuple):
    """The last earlier week with data."""

    name: str
    is_written: bool


def html_page(report: WeeklyReport, drawn: list[charts.Chart], previous: Previous | None, explorer: Explorer) -> str:
    return _html().get_template("report.html").render(report=report, drawn=drawn, previous=previous, explorer=explorer)


def index_page(weeks: Sequence[Row]) -> str:
    """Each has its `week`, and either its report's `summary` or the lake's totals."""
    return _html().get_template("index.html").render(weeks=weeks)


def markdown_page(report: WeeklyReport, chart: str | None, explorer: Explorer) -> str:
    return _markdown().get_template("report.md").render(report=report, chart=chart, explorer=explorer)


def download_name(week: str, suffix: str) -> str:
    return f"failmine-{week}.{suffix}"


@cache
def _markdown() -> jinja2.Environment:
    environment = _environment(finalize=lambda value: value if isinstance(value, Markup) else markdown_text(str(value)))
    environment.filters["link"] = _markdown_link
    return environment


@cache
def _html() -> jinja2.Environment:
    script, style = ((_TEMPLATES / name).read_text(encoding="utf-8") for name in ("page.js", "page.css"))
    environment = _environment(autoescape=True, finalize=_printable)
    environment.globals |= {
        "generator": Markup(PAGE_MARKER),
        "style": Markup(style),
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "colours": charts.COLOURS,
        "chart_size": (charts.WIDTH, charts.HEIGHT),
        "download_name": download_name,
        "monday_of": dates.parse_week,
    }
    environment.filters["spark_points"] = _spark_points
    return environment


def _environment(**options: Any) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **options,
    )
    environment.globals |= {
        "wording": wording,
        "phrases": phrases,
        "model": model,
        "names": model.PLATFORM_NAMES,
        "rows_a_platform": gathering.ROWS_A_PLATFORM,
        "changes_a_trend": gathering.CHANGES_A_TREND,
    }
    environment.filters |= {"percent": percent, "counted": counted, "web_url": web_url, "number": _number, "day": _day}
    return environment


def _printable(value: object) -> object:
    return terminal_text(value) if type(value) is str else value


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.1f}" if isinstance(value, float) and value < 10 else f"{value:,.0f}"


def _day(moment: datetime | None) -> str:
    return day(moment) or "no date"


def _spark_points(counts: Sequence[int]) -> list[tuple[float, float]]:
    step, peak = (_SPARK_WIDTH - 6) / (len(counts) - 1), max(*counts, 1)
    heights = (count / peak * (_SPARK_HEIGHT - 6) for count in counts)
    return [(round(3 + index * step, 1), round(_SPARK_HEIGHT - 3 - up, 1)) for index, up in enumerate(heights)]


def _markdown_link(text: str, url: str | None) -> Markup:
    target = web_url(url)
    label = markdown_text(text)
    return Markup(f"[{label}]({quote(target, safe=':/?#@!$&*+,;=%')})" if target else label)
