"""Where teaching pays most, what a lesson would change, and the forms that make one and take it back."""

from mining.analytics.queue import ranked_rows
from mining.errors import UsageError
from mining.pipeline.curate import correct
from mining.pipeline.mine import teaching
from mining.records import Lesson
from mining.web.filters import filters_of
from mining.web.screens.corrections import NOBODY, described
from mining.web.snapshots import Snapshot
from mining.web.visits import Data, Fields, Visit, page_of

_PAGE_SIZE = 30
_JOBS_OF_A_GROUP = 3
_CHANGES_SHOWN = 50


def endings_screen(visit: Visit) -> Data:
    """The jobs whose cause is unknown or in doubt, grouped by how their failed step ends; and the lessons so far."""
    data = visit.snapshots.read(lambda snapshot: _endings(snapshot, visit.fields))
    project = (visit.fields.text("project") or "").casefold()
    lessons = [
        described(one) | {"lesson": one.lesson}
        for one in reversed(correct.corrections(visit.config))
        if one.lesson and project in ("", one.lesson.project.casefold())
    ]
    return data | {"lessons": lessons}


def lesson_screen(visit: Visit) -> Data:
    """It changes nothing."""
    preview = teaching.preview(visit.config, _lesson(visit))
    return {
        "lesson": preview.lesson,
        "summary": preview.in_words,
        "total": len(preview.changed),
        "changed": preview.changed[:_CHANGES_SHOWN],
        "passing_with_line": preview.passing_with_line,
        "warnings": preview.warnings,
    }


def teach(visit: Visit) -> Data:
    lesson, by = _lesson(visit), visit.fields.text("by") or NOBODY
    made, mined = visit.snapshots.write(lambda: teaching.teach(visit.config, lesson, by=by))
    location = f"/documents/{lesson.document_id}?line={lesson.line}&done={made.correction_id}"
    return {"correction": described(made), "problems": mined.problems, "location": location}


def undo(visit: Visit) -> Data:
    if (number := visit.fields.number("number")) is None:
        raise UsageError("give the number of the lesson to undo")
    by = visit.fields.text("by") or NOBODY
    undone = visit.snapshots.write(lambda: teaching.undo(visit.config, number, by=by))
    return {"correction": described(undone), "location": f"/teach?done={number}"}


def _lesson(visit: Visit) -> Lesson:
    if (line := visit.fields.number("line")) is None:
        raise UsageError("give the number of the line")
    return teaching.draft(visit.config, visit.path["id"], line, is_noise=visit.fields.flag("noise"))


def _endings(snapshot: Snapshot, fields: Fields) -> Data:
    database, filters, page = snapshot.database, filters_of(snapshot, fields), page_of(fields, _PAGE_SIZE)
    families = ranked_rows(database, filters.selection, filters.choice.dimension) if filters.needs_rows else []
    counted = filters.counted(families) | {"runner": fields.text("runner")}
    groups = database.rows("web/endings", examples=_JOBS_OF_A_GROUP, limit=page.size, offset=page.offset, **counted)
    totals = {name: groups[0][name] if groups else 0 for name in ("total", "total_jobs")}
    without_log = database.rows("web/without_log", **counted)[0]
    return filters.for_page(snapshot) | totals | without_log | {"groups": groups, "_page": page}
