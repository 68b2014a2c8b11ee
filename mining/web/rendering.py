"""Turns a screen's data into a page or into JSON. Templates escape every value, so text from logs stays text."""

import dataclasses
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup, escape
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, JSONResponse, Response

from mining import dates
from mining.assets import PACKAGE
from mining.present import health, match_words, templating
from mining.text import figures
from mining.text.cells import json_ready, terminal_text
from mining.verdicts import sentences
from mining.web.filters import DIMENSIONS, ORDERS
from mining.web.visits import DAYS, Data

_TEST_CHARS_SHOWN = 140


class Suggestion(NamedTuple):
    path: str
    text: str


class NotFound(HTTPException):
    def __init__(self, detail: str, suggestions: list[Suggestion]) -> None:
        super().__init__(404, detail)
        self.suggestions = suggestions


def as_page(template: str, data: Data, status_code: int = 200) -> Response:
    return HTMLResponse(_environment().get_template(template).render(data), status_code)


def as_json(data: Data, status_code: int = 200) -> Response:
    """Keys that start with an underscore are for the page alone."""
    return JSONResponse({key: _plain(value) for key, value in data.items() if not key.startswith("_")}, status_code)


def size(count: int) -> str:
    unit, name = next(((unit, name) for unit, name in ((2**20, "MB"), (2**10, "kB")) if count >= unit), (1, "bytes"))
    return f"{count / unit:,.0f} {name}"


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else json_ready(value)


def _test_name(test_id: str) -> str:
    """Without the folders of its file, for where there is little room."""
    file, separator, rest = test_id.partition("::")
    name = file.rpartition("/")[2] + separator + rest if separator else test_id
    return name if len(name) <= _TEST_CHARS_SHOWN else f"{name[:_TEST_CHARS_SHOWN]}…"


def _with_causes_linked(text: str, family_ids: Iterable[str], root: str) -> Markup:
    linked = escape(terminal_text(text))
    for family_id in dict.fromkeys(family_ids):
        link = Markup('<a class="id" href="{0}/families/{1}">{1}</a> ').format(root, family_id)
        linked = linked.replace(f"{family_id} ", link, 1)
    return linked


def _ago(moment: datetime | None) -> str:
    """The date, once that says more."""
    if moment is None or not timedelta(0) <= (age := dates.now() - moment) < timedelta(days=14):
        return figures.day(moment)
    minutes = age // timedelta(minutes=1)
    return (
        f"{age.days} days ago" if age.days > 1 else f"{minutes // 60} h ago" if minutes >= 60 else f"{minutes} min ago"
    )


@cache
def _environment() -> jinja2.Environment:
    environment = templating.environment(PACKAGE / "web" / "templates")
    environment.globals.update(health=health, match_words=match_words, sentences=sentences)
    environment.globals.update(DAYS=DAYS, DIMENSIONS=DIMENSIONS, ORDERS=ORDERS)
    environment.filters.update(ago=_ago, size=size, test_name=_test_name, with_causes_linked=_with_causes_linked)
    return environment
