"""One log or report, opened at its cause. A page holds a few hundred lines, and fetches others on request."""

import re
from typing import NamedTuple

from starlette.responses import Response

from mining.errors import UsageError
from mining.records import Row
from mining.web.finding import find
from mining.web.logs import Line, Log, Logs
from mining.web.rendering import NotFound, Suggestion
from mining.web.snapshots import Snapshot
from mining.web.visits import Data, Fields, Visit

_LINES_AT_ONCE = 500
_FAILURES_AT_ONCE = 300
_MATCHES_AT_ONCE = 300
_LONGEST_PHRASE = 500
_LINE_RANGE = re.compile(r"L?(\d{1,10})(?:-L?(\d{1,10}))?")


class Stretch(NamedTuple):
    """The lines from `first` to `last`, of which only `lines` are sent."""

    first: int
    last: int
    lines: list[Line]


def document_screen(logs: Logs, visit: Visit) -> Data:
    fields = visit.fields

    def stored(snapshot: Snapshot) -> tuple[Row, list[Row]]:
        found, limit = _document(snapshot, visit.path["id"]), None if fields.flag("all") else _FAILURES_AT_ONCE
        linked = (_chosen_lines(fields) or (None, None))[0]
        return found, snapshot.database.rows("web/failures", document=found["document_id"], line=linked, limit=limit)

    document, failures = visit.snapshots.read(stored)
    log = logs.get(document["text_id"]) if document["text_id"] else None
    data = {"document": document, "failures": failures, "total_failures": failures[0]["total"] if failures else 0}
    if log is None:
        return data | {"line_count": None}
    phrase, chosen = _phrase(fields), _chosen_lines(fields)
    matches = find(log.data, phrase, chosen[0] if chosen else 1, _MATCHES_AT_ONCE) if phrase else None
    start = matches.page[0].line if matches and matches.page else _opening_line(document, failures, fields, log)
    first, last = chosen or (start, start)
    first = min(max(first, 1), log.size)
    (step,) = (step for step in log.steps if step.first <= first <= step.last)
    return data | {
        "line_count": log.size,
        "chosen": {"first": first, "last": max(first, last)},
        "steps": log.steps,
        "stretch": _stretch(log, step.first, step.last, first, phrase),
        "matches": matches,
        "_document_id": document["document_id"],
    }


def lines_screen(logs: Logs, visit: Visit) -> Data:
    fields, log = visit.fields, _log(logs, visit)
    first = min(fields.number("first") or 1, log.size)
    last = min(max(fields.number("last") or log.size, first), log.size)
    stretch = _stretch(log, first, last, fields.number("line") or first, _phrase(fields))
    return {"stretch": stretch, "_document_id": visit.path["id"]}


def whole_text(logs: Logs, visit: Visit) -> Response:
    data = _log(logs, visit).data
    disposition = f'attachment; filename="{visit.path["id"]}.log"'
    return Response(data, media_type="text/plain", headers={"Content-Disposition": disposition})


def _opening_line(document: Row, failures: list[Row], fields: Fields, log: Log) -> int:
    """The error of the family that the link names, else the main cause."""
    placed = [row for row in failures if row["error_line"]]
    own = [row for row in placed if row["family_id"] and row["family_id"] == fields.text("family")]
    for row in own or [row for row in placed if row["is_primary"]]:
        return int(row["error_line"])
    # A job that nothing explains is best read from its end.
    return log.size if document["conclusion"] in ("failure", "timed_out") else 1


def _stretch(log: Log, first: int, last: int, around: int, phrase: str | None) -> Stretch:
    start = max(min(around - _LINES_AT_ONCE // 2, last - _LINES_AT_ONCE + 1), first)
    return Stretch(first, last, log.lines(start, min(start + _LINES_AT_ONCE - 1, last), phrase))


def _document(snapshot: Snapshot, typed: str) -> Row:
    for row in snapshot.database.rows("web/document", document=typed):
        return row
    suggestions = [
        Suggestion(f"/documents/{row['document_id']}", " ".join(filter(None, (row["external_id"], row["name"]))))
        for row in snapshot.database.rows("web/similar_documents", typed=typed.strip())
    ]
    raise NotFound(f"no document has the id {typed!r}", [*suggestions, Suggestion("/jobs", "The latest red jobs")])


def _log(logs: Logs, visit: Visit) -> Log:
    document = visit.snapshots.read(lambda snapshot: _document(snapshot, visit.path["id"]))
    if document["text_id"] and (log := logs.get(document["text_id"])):
        return log
    raise NotFound("the lake has no text for this document", [Suggestion(f"/documents/{visit.path['id']}", "Its page")])


def _chosen_lines(fields: Fields) -> tuple[int, int] | None:
    if (text := fields.text("line")) is None:
        return None
    if not (found := _LINE_RANGE.fullmatch(text)):
        raise UsageError(f"line must be like 120 or 120-135, not {text[:80]!r}")
    return int(found[1]), int(found[2] or found[1])


def _phrase(fields: Fields) -> str | None:
    phrase = fields.text("find")
    if phrase and len(phrase) > _LONGEST_PHRASE:
        raise UsageError(f"find takes at most {_LONGEST_PHRASE} characters")
    return phrase
