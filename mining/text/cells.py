"""Writes values out so that text from logs stays text: in a terminal, Markdown, JSON or a spreadsheet."""

import json
import math
import re
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

# Control characters but tab and line feed, and the marks that reorder text on screen.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# An underscore inside a word is never emphasis.
_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]")
# GitHub and GitLab notify @name and link #12, !12 and GH-12, even after a backslash. An unseen joiner stops them.
_REFERENCE = re.compile(r"(?<![^\W_])@(?=\w)|[#!](?=\d)|\bGH-(?=\d)", re.IGNORECASE)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def terminal_text(text: str) -> str:
    """Without anything that a terminal would obey."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def markdown_text(text: str) -> str:
    """One line that Markdown shows as it is, in a table's cell too."""
    escaped = _MARKDOWN_MARKS.sub(r"\\\g<0>", terminal_text(" ".join(text.split())))
    return _REFERENCE.sub("\\g<0>\u2060", escaped)


def spreadsheet_text(value: Any) -> str:
    """A CSV cell at full precision. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    ready = json_ready(value)
    if isinstance(ready, bool | list | dict):
        return json.dumps(ready, ensure_ascii=False)
    return "" if ready is None else str(ready)


def cell_text(value: Any) -> str:
    """A value as a person reads it in a table."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"
    if isinstance(value, datetime):
        return _in_utc(value).strftime("%Y-%m-%d %H:%M:%S")
    if isinstance(value, list | tuple):
        return ", ".join(map(cell_text, value))
    return str(value)


def json_ready(value: Any) -> Any:
    """A value in the types that JSON has. Times become ISO 8601, and what is not a number becomes null."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, datetime):
        return _in_utc(value).isoformat().replace("+00:00", "Z")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, list | tuple):
        return [json_ready(item) for item in value]
    if isinstance(value, dict):
        return {str(key): json_ready(item) for key, item in value.items()}
    return str(value)


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment
