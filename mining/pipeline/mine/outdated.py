"""Finds the mined documents that a new or an undone lesson may change, and makes them pending.

Each diagnosis names the lessons that it was held against. So what a kill or a run alongside left out is found later.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import pyarrow as pa

from mining.lake import bookmarks
from mining.lake.lake import Lake
from mining.lake.rows import document_of
from mining.lake.schema.documents import DOCUMENTS
from mining.lake.schema.failures import DIAGNOSES
from mining.pipeline.curate.overrides import read_corrections
from mining.pipeline.mine.pending import with_texts
from mining.records import Lesson, Limits, Row
from mining.warehouse.database import reading

# sql/pending/documents.sql knows it too.
_OUTDATED = "outdated"


def stamp_of(lessons: Sequence[Lesson]) -> str | None:
    return " ".join(str(each.number) for each in lessons) or None


def mark_outdated(lake: Lake, limits: Limits) -> None:
    """The documents that have no line like those lessons' are only stamped."""
    taught = [(each.lesson, not each.undone_at) for each in read_corrections(lake) if each.lesson]
    if not taught:
        return
    stamps = {
        project: stamp_of([lesson for lesson, is_in_force in taught if is_in_force and lesson.project == project])
        for project in {lesson.project for lesson, _ in taught}
    }
    with reading(lake) as database:
        database.register("stamps", pa.table({"project": list(stamps), "stamp": pa.array(stamps.values(), "string")}))
        behind = database.rows("pending/other_lessons")
    by_number = {str(lesson.number): lesson for lesson, _ in taught}
    changed = {
        row["document_id"]: [by_number[each] for each in _differing(row["lessons"], stamps[row["project"]], by_number)]
        for row in behind
        if row["lessons"] != _OUTDATED
    }
    by_stamp: dict[str | None, list[str]] = defaultdict(list)
    for document, is_affected in _searched(lake, changed, limits) if changed else ():
        by_stamp[_OUTDATED if is_affected else stamps[document["project"]]].append(document["document_id"])
    for stamp, ids in by_stamp.items():
        lake[DIAGNOSES].update("document_id", ids, {"lessons": pa.scalar(stamp, pa.string())})
    if _OUTDATED in by_stamp or len(changed) < len(behind):
        bookmarks.forget(lake, bookmarks.MINED)


def _differing(stamp: str | None, other: str | None, known: Iterable[str]) -> set[str]:
    """A stamp may name a lesson that was taught after `known` was read. The next run sees to that one."""
    return (set((stamp or "").split()) ^ set((other or "").split())).intersection(known)


def _searched(lake: Lake, changed: Mapping[str, Sequence[Lesson]], limits: Limits) -> Iterator[tuple[Row, bool]]:
    # Imported here, so that an idle run loads no rules.
    from mining.diagnosis.teaching import has_line

    documents = lake[DOCUMENTS].find("document_id", changed).to_pylist()
    # No lesson changes a job that passed.
    yield from ((row, False) for row in documents if row["conclusion"] == "success")
    for row, text in with_texts(lake, [row for row in documents if row["conclusion"] != "success"]):
        yield row, text is not None and has_line(document_of(row), text, changed[row["document_id"]], limits)
