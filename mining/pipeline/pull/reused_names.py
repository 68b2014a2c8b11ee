"""Another run that is saved under a stored log's name is another job: `run.log~2`. A log that only grew is the same.

The stored text decides, so this holds for a file that an earlier release stored too.
"""

import io
import re
from collections.abc import Callable
from itertools import count, takewhile, zip_longest
from typing import Any

from mining.digests import digest
from mining.lake.lake import Lake
from mining.lake.schema.documents import TEXTS

_Rows = dict[str, dict[str, Any]]
_Find = Callable[[list[str]], list[dict[str, Any]]]

_NAMES_AT_ONCE = 500
_CUT = b"[failmine cut this log to "
_REDACTED = b"[REDACTED:"
# These change with the source's `encoding`, or when a file is copied from Windows.
_UNSTEADY_BYTES = b"\r" + bytes(range(128, 256))
_REPORT = re.compile(rb"^(?:<\?xml[^>]*>\s*)?<testsuites?[\s/>]", re.MULTILINE)


def resolved(lake: Lake, held: _Rows, before: _Rows, find: _Find) -> tuple[_Rows, _Rows]:
    """The held rows under the ids of their own runs, and the stored rows that have those ids."""
    held, before = dict(held), dict(before)
    for first in list(before.values()):
        row = held[first["document_id"]]
        is_log = row["origin"] == "file" and "ci_job" in (row["kind"], first["kind"]) and row["text"] is not None
        if is_log and row["text_id"] != first["text_id"]:
            runs = [first, *_later_runs(row["external_id"], find)]
            own = _as_run(held.pop(row["document_id"]), _number_of(lake, row, runs))
            held[own["document_id"]] = own
            before |= {run["document_id"]: run for run in runs}
    return held, before


def continues(new: bytes, stored: bytes) -> bool:
    """Whether the new text is the stored one with more in it. Either may be a log followed by its JUnit reports."""
    if new.startswith(stored):
        return True
    (log, *reports), (stored_log, *stored_reports) = _parts(new), _parts(stored)
    if not _starts_with(log, stored_log):
        return False
    has_grown = 0 < stored_log.count(b"\n") < log.count(b"\n")
    return has_grown or not reports or all(any(_starts_with(each, old) for each in reports) for old in stored_reports)


def _later_runs(name: str, find: _Find) -> list[dict[str, Any]]:
    runs: list[dict[str, Any]] = []
    for start in count(2, _NAMES_AT_ONCE):
        ids = [digest("file", f"{name}~{number}") for number in range(start, start + _NAMES_AT_ONCE)]
        found = {row["document_id"]: row for row in find(ids)}
        runs += map(found.__getitem__, takewhile(found.__contains__, ids))
        if ids[-1] not in found:
            break
    return runs


def _number_of(lake: Lake, row: dict[str, Any], runs: list[dict[str, Any]]) -> int:
    """An earlier run's log may be put back as it was, but only the latest can have grown."""
    for number, run in enumerate(runs, 1):
        if run["text_bytes"] == row["text_bytes"] and run["text_id"] == digest(run["document_id"], row["text"]):
            return number
    stored = lake[TEXTS].find("text_id", [runs[-1]["text_id"]], ["text"])["text"].to_pylist()
    # Retention may have dropped the text.
    is_same = continues(row["text"], stored[0].encode()) if stored else row["created_at"] == runs[-1]["created_at"]
    return len(runs) + (not is_same)


def _as_run(row: dict[str, Any], number: int) -> dict[str, Any]:
    if number == 1:
        return row
    name = f"{row['external_id']}~{number}"
    document_id = digest("file", name)
    thread_id = document_id if row["thread_id"] == row["document_id"] else row["thread_id"]
    ids = {"document_id": document_id, "thread_id": thread_id, "text_id": digest(document_id, row["text"])}
    return row | ids | {"external_id": name}


def _parts(text: bytes) -> list[bytes]:
    starts = [found.start() for found in _REPORT.finditer(text)]
    return [text[start:end] for start, end in zip([0, *starts], [*starts, len(text)], strict=True)]


def _starts_with(new: bytes, stored: bytes) -> bool:
    """As far as both are uncut, and but for what today's rules may redact otherwise."""
    for line, old in zip_longest(io.BytesIO(new), io.BytesIO(stored), fillvalue=b""):
        if not old or _CUT in line + old:
            break
        if line != old and not (line and _continues_line(line, old)):
            return False
    return True


def _continues_line(line: bytes, old: bytes) -> bool:
    (line, is_redacted, _), (old, _, _) = (
        each.translate(None, _UNSTEADY_BYTES).partition(_REDACTED) for each in (line, old)
    )
    # A whole line ends in its break, so only one that was caught half written can be continued.
    return line.startswith(old) or (bool(is_redacted) and old.startswith(line))
