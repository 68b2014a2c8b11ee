"""What is left to do, read from the tables themselves. So a run that died between two commits needs no repair.

The files that the bookmark `MINED` lists are not read again.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from mining.lake import bloom, bookmarks
from mining.lake.bookmarks import MINED
from mining.lake.lake import Lake
from mining.lake.log import DataFile, Snapshot
from mining.lake.schema.documents import DOCUMENTS, TEXTS
from mining.lake.schema.failures import DIAGNOSES, FAILURES
from mining.records import Row
from mining.warehouse.database import Database, reading

# A place in the order of storing: (stored_at in microseconds, document_id).
Position = tuple[int, str]

_FIRST: Position = (0, "")
_LAST: Position = (2**56, "")
# A mark takes 0.1 s to write, which only a short run would feel, and saves each later run 0.06 s or more.
_LEAST_TO_MARK = 500


def unmined_documents(
    lake: Lake, *, redo: bool = False, first: Position = _FIRST, last: Position = _LAST
) -> list[tuple[Position, int]]:
    """Each one's position and size, from `first` to `last` inclusive. With `redo`, mined ones too."""
    with reading(lake, [DOCUMENTS, FAILURES, DIAGNOSES]) as database:
        files = database.snapshot(DOCUMENTS).files if redo else _unmarked(database)
        period = (datetime.fromtimestamp(0, UTC) + timedelta(microseconds=time) for time, _ in (first, last))
        earliest, latest = period
        files = [file for file in files if file.may_hold("stored_at", earliest, latest)]
        return _unmined(database, files, redo=redo, first=first, last=last)


def with_texts(lake: Lake, documents: list[Row]) -> Iterator[tuple[Row, bytes | None]]:
    """Each with its text, in any order; with None if the lake does not have that."""
    waiting = {row["text_id"]: row for row in documents if row["text_id"] and not row["text_dropped"]}
    yield from ((row, None) for row in documents if row["text_id"] not in waiting)
    for part in lake[TEXTS].stream("text_id", list(waiting), ["text_id", "text"]):
        for text_id, text in zip(part["text_id"], part["text"], strict=True):
            yield waiting.pop(text_id.as_py()), text.as_buffer().to_pybytes()
    yield from ((row, None) for row in waiting.values())


def unlabelled_jobs(lake: Lake, *, redo: bool) -> list[Row]:
    """The kinds of job whose name and runner labels have not been read for a platform."""
    with reading(lake) as database:
        if not redo:
            database.narrow(DOCUMENTS, _unmarked(database))
        return database.rows("pending/jobs", redo=redo)


def mark_mined_files(lake: Lake, *, afresh: bool = False) -> None:
    """Add to the mark the files in which nothing is left to do. With `afresh`, those that it has are checked again."""
    marked = set() if afresh else bookmarks.read_files(lake, MINED)
    if sum(file.rows for file in lake[DOCUMENTS].snapshot().files if file.name not in marked) < _LEAST_TO_MARK:
        return
    with reading(lake, [TEXTS, DOCUMENTS, FAILURES, DIAGNOSES]) as database:
        documents, texts = (
            Snapshot(None, tuple(file for file in database.snapshot(spec).files if file.name not in marked))
            for spec in (DOCUMENTS, TEXTS)
        )
        unmined = [document_id for (_, document_id), _ in _unmined(database, documents.files)]
        is_labelled = not database.rows("pending/jobs", redo=False)
        database.narrow(TEXTS, texts.files)
        unfinished = {
            *(lake[DOCUMENTS].holding(documents, "document_id", unmined) if is_labelled else documents.files),
            *lake[TEXTS].holding(texts, "text_id", database.arrow("pending/stray_texts")["text_id"]),
        }
        files = (*database.snapshot(DOCUMENTS).files, *database.snapshot(TEXTS).files)
    bookmarks.mark_read(lake, MINED, [file for file in files if file not in unfinished])


def _unmined(
    database: Database,
    files: Sequence[DataFile],
    *,
    redo: bool = False,
    first: Position = _FIRST,
    last: Position = _LAST,
) -> list[tuple[Position, int]]:
    if not files:
        return []
    database.narrow(DOCUMENTS, files)
    for name, (time, document_id) in (("first", first), ("last", last)):
        database.execute(f"set variable {name} = {{time: ?::bigint, id: ?::varchar}}", [time, document_id])
    database.run("pending/candidates")
    mined = [spec for spec in (FAILURES, DIAGNOSES) if database.snapshot(spec).files]
    ids = database.arrow("pending/candidate_ids", most=bloom.MOST_KEYS)["document_id"] if mined else ()
    for spec in mined if len(ids) < bloom.MOST_KEYS else ():
        database.narrow(spec, database.lake[spec].holding(database.snapshot(spec), "document_id", ids))
    rows = database.run("pending/documents", redo=redo).fetchall()
    return [((time, document_id), size) for time, document_id, size in rows]


def _unmarked(database: Database) -> list[DataFile]:
    return bookmarks.unread(database.lake, MINED, database.snapshot(DOCUMENTS).files)
