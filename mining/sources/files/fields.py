"""Turns one row of the import format into a document."""

import json
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, cast

from mining import dates
from mining.records import Conclusion, Document, Step
from mining.sources.files.rows import Fraction
from mining.sources.files.words import meanings, word
from mining.sources.threads import thread_of

_UNSEEN = re.compile("\x1b\\[[0-9;]*m|[\0\u200b\ufeff]")
_NOT_AVAILABLE = frozenset({"n/a", "na", "#n/a", "null", "none", "nan", "nat", "-"})
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)")
_UNITS = re.compile(r"(?:pt)?(?:([\d.]+) ?h[a-z]* ?)?(?:([\d.]+) ?m(?:in[a-z]*)? ?)?(?:([\d.]+) ?s[a-z]*)?")
_PULL_REQUEST = re.compile(
    r"(?i)(?:pr[- ]?|.*/(?:pull|pulls|merge_requests|pull-requests)/)?[#!]?(\d{1,9})(?:\.0|/.*)?"
)
_ROUNDED = re.compile(r"\d[.,]\d{1,6}E\+\d\d")
_LIST_MARKS = re.compile(r"""^\[["']?|["']?\]$|["'](?=,)|(?<=,) ?["']""")
_GROUPED = re.compile(r"\d{1,3}(?:,\d{3})+\.\d+|\d{1,3}(?:,\d{3}){2,}")
_DECIMAL_COMMA = re.compile(r"\d+,(?:\d{1,2}|\d{4,})")


class Unfinished(Exception):
    """The row is a job that is queued or running."""


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"it must be text, not {'true or false' if isinstance(value, bool) else 'a list or object'}")
    return value.strip()


def _name(value: Any) -> str:
    """Names are compared, so what cannot be seen in them is dropped."""
    return _UNSEEN.sub("", _text(value)).replace("\xa0", " ").strip()


def _identifier(value: Any) -> str:
    if _ROUNDED.fullmatch(_text(value)):
        raise ValueError(f"{value} has lost digits in a spreadsheet; export it again, with that column as text")
    # pandas writes a column of whole numbers that has a gap as 7.0.
    return value.removesuffix(".0") if isinstance(value, Fraction) else _text(value)


def _body(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return "\n".join(line.removesuffix("\n") for line in value)
    return value if isinstance(value, str) else _text(value)


def _choice(key: str, choices: str) -> Callable[[Any], str | None]:
    def read(value: Any) -> str | None:
        meaning = meanings(key).get(word(_text(value)))
        if meaning is None:
            raise ValueError(f"{value[:50]!r} is not {choices}")
        return None if meaning == "absent" else meaning

    return read


def _optional(read: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: None if _text(value).lower() in _NOT_AVAILABLE else read(value)


def _time(value: Any) -> datetime | None:
    return dates.parse_optional_time(_text(value))


def _labels(value: Any) -> tuple[str, ...]:
    # A table's cell may hold a list as Python or JSON prints it.
    items = value if isinstance(value, list) else re.split("[,;]", _LIST_MARKS.sub("", _text(value)))
    names = (item.get("name") if isinstance(item, dict) else item for item in items)
    return tuple(filter(None, (_name(name) for name in names if name is not None)))


def _number(text: str) -> float:
    if _GROUPED.fullmatch(text):
        text = text.replace(",", "")
    elif _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < 2**31:
        raise ValueError(f"{text[:50]!r} is not a plain number from 0 up, such as 1234")
    return number


def _count(value: Any) -> int:
    number = _number(_text(value))
    if not number.is_integer():
        raise ValueError(f"{value!r} is not a whole number")
    return int(number)


def _pull_request(value: Any) -> int | None:
    """Travis and Buildkite write "false", and others 0, for a build of no pull request."""
    found = _PULL_REQUEST.fullmatch(_text(value))
    if found is None and _text(value).lower() != "false":
        raise ValueError(f"{value[:50]!r} is not a number, such as 123, or a pull request's URL")
    return int(found[1]) or None if found else None


def _person(value: Any) -> str | None:
    if isinstance(value, dict):
        value = value.get("login") or value.get("username") or value.get("name") or ""
    return _name(value) or None


def _seconds(value: Any) -> float:
    text = _text(value).lower()
    if parts := _CLOCK.fullmatch(text) or _UNITS.fullmatch(text):
        return sum(_number(part or "0") * unit for part, unit in zip(parts.groups(), (3600, 60, 1), strict=True))
    return _number(text)


def _yes_or_no(value: Any) -> bool | None:
    """Buildkite's list of the exit codes that are allowed says nothing of this attempt."""
    if not isinstance(value, str):
        return value if isinstance(value, bool) else None
    return {"yes": True, "no": False}.get(_optional(_choice("yes_or_no", "true or false"))(value))


def _paths(value: Any) -> tuple[str, ...]:
    if isinstance(value, list):
        paths = (item.get("path") or item.get("filename") if isinstance(item, dict) else item for item in value)
        return tuple(_text(path) for path in paths if path)
    # GitHub's `changed_files` is a count.
    return () if _text(value).isdecimal() else _labels(value.replace("\n", ","))


def _steps(value: Any) -> tuple[Step, ...]:
    """Names, or objects as GitHub gives them. A table's cell holds them as JSON."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = json.loads(value, parse_int=str, parse_float=str)
    items = (item if isinstance(item, dict) else {"name": item} for item in value) if isinstance(value, list) else ()
    steps = ({word(key): inner for key, inner in item.items()} for item in items)
    return tuple(_step(step) for step in steps if step.get("name"))


def _step(given: Mapping[str, Any]) -> Step:
    result = next(filter(None, map(given.get, ("conclusion", "result", "status", "state"))), "")
    meaning = meanings("conclusion").get(word(str(result)))
    conclusion = None if meaning in ("absent", "unfinished") else cast("Conclusion | None", meaning)
    start = _optional(_time)(given.get("started_at") or "-")
    # For a step that never started, `gh` writes the year 1.
    return Step(_name(given["name"]), conclusion, start.timestamp() if start and start.year > 1970 else None)


READERS: Mapping[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("id", "run_id", "duplicate_of", "shard"), _identifier),
    **dict.fromkeys(("project", "url", "title", "state", "resolution"), _name),
    **dict.fromkeys(("job_name", "workflow", "event", "commit", "branch", "runner"), _name),
    **dict.fromkeys(("base_commit", "image", "fixed_by", "target_branch"), _name),
    **dict.fromkeys(("labels", "runner_labels"), _labels),
    "path": _text,
    "body": _body,
    "kind": _choice("kind", "report or ci_job"),
    "conclusion": _choice("conclusion", "success, failure, timed_out, cancelled or skipped"),
    "log_status": _choice("log_status", "expired, missing or not_wanted"),
    "created_at": _optional(_time),
    "author": _person,
    "pull_request": lambda value: _optional(_pull_request)(value) if isinstance(value, str) else None,
    "steps": _steps,
    "changed_paths": _paths,
    "is_allowed_to_fail": _yes_or_no,
    "attempt": _optional(_count),
    "duration_s": _optional(_seconds),
}


def read_values(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Raises ValueError with the key and the cause."""
    values = {}
    for key, value in fields.items():
        try:
            values[key] = READERS[key](value)
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None
    return values


def document_of(fields: Mapping[str, Any], project: str) -> Document:
    """Raises ValueError with the key and the cause. The text of a `path` is left to the caller."""
    values = read_values(fields)
    if values.get("conclusion") == "unfinished":
        raise Unfinished
    if "id" not in values:
        raise ValueError("it has no id")
    path, body = values.pop("path", None), values.pop("body", None)
    if path and body:
        raise ValueError("it has both body and path; give one")
    values = {"kind": "report", "project": project} | values
    if path or body is not None:
        values["log_status"] = "cut" if values.get("log_status") == "cut" else None
    elif values.get("log_status") == "cut":
        values["log_status"] = None
    if values["kind"] == "report":
        if not path and body is None:
            if "title" not in values:
                raise ValueError('a report needs a body or a path; for a job, add "kind": "ci_job"')
            body = ""
        values["thread_id"] = thread_of(values.get("url"))
    return Document(origin=f"import:{values['project']}", external_id=values.pop("id"), text=body, **values)
