"""Redacts documents and writes them to the lake: text first, so that no stored document lacks its text."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from mining import dates
from mining.digests import digest
from mining.lake import bookmarks, keys
from mining.lake.lake import Lake
from mining.lake.schema.documents import DOCUMENTS, TEXTS
from mining.pipeline.pull import reused_names
from mining.records import Document, Limits, LogStatus, Row, Step
from mining.text.cutting import cut_to
from mining.text.decoding import well_formed
from mining.text.redaction import redact, redact_utf8
from mining.warehouse.database import reading

_FLUSH_CHARS = 48 * 2**20
_FLUSH_DOCUMENTS = 50_000
_TEXT_COLUMNS = ("text_id", "text_bytes", "text_dropped", "log_status")
# A service does not repeat all that it once said. Each column is kept while the new row still has the value beside it.
_KEPT_WHILE = {
    **dict.fromkeys(
        ("pull_request", "base_commit", "head_commit", "target_branch", "changed_paths"), ("kind", "ci_job")
    ),
    "fixed_by": ("state", "closed"),
    "duplicate_of": ("resolution", "duplicate"),
}


class DocumentWriter:
    """Holds one source's documents until there are enough for a commit. Call `flush` before moving a cursor.

    With `keeps_text`, a document that comes again without text or some facts keeps those stored: logs expire upstream.
    `on_stored` is called, perhaps from another thread, after each commit of new or changed documents.
    """

    def __init__(
        self, lake: Lake, source: str, limits: Limits, *, keeps_text: bool, on_stored: Callable[[], None] = lambda: None
    ) -> None:
        self.seen = 0
        self.stored = 0
        self.cut = 0
        self._lake = lake
        self._source = source
        self._limits = limits
        self._keeps_text = keeps_text
        self._on_stored = on_stored
        self._held: dict[str, Row] = {}
        self._held_chars = 0
        # A full batch is compressed and committed while the next is read.
        self._background = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def add(self, document: Document) -> None:
        row = self._row(document)
        self._held[row["document_id"]] = row
        self._held_chars += len(document.text or "")
        self.seen += 1
        if self._held_chars >= _FLUSH_CHARS or len(self._held) >= _FLUSH_DOCUMENTS:
            self._await_writing()
            self._writing = self._background.submit(self._write, self._held)
            self._held, self._held_chars = {}, 0

    def flush(self) -> None:
        self._await_writing()
        self._write(self._held)
        self._held, self._held_chars = {}, 0

    def _await_writing(self) -> None:
        """After a failed write this raises every time, so that no cursor passes the batch that was lost."""
        if self._writing:
            self._writing.result()

    def _write(self, held: dict[str, Row]) -> None:
        columns = ["document_id", "kind", "created_at", "content_hash", "file_stamp", "stored_at", *_TEXT_COLUMNS]
        columns += _KEPT_WHILE if self._keeps_text else ()
        if not held:
            return
        # Read first: every text in a marked file then belongs to a document in `before`, or to none of these.
        marked = bookmarks.read_files(self._lake, bookmarks.MINED)
        before = {row["document_id"]: row for row in self._find(list(held), columns)}
        held, before = reused_names.resolved(self._lake, held, before, lambda ids: self._find(ids, columns))
        stored_at = dates.now()
        changed, restamped, texts = [], [], []
        for document_id, row in sorted(held.items()):
            old = before.get(document_id, {})
            if self._keeps_text and old:
                row |= _still_true(old, row)
            row |= {"content_hash": keys.content_hash(row), "stored_at": stored_at}
            if row["content_hash"] == old.get("content_hash"):
                if row["file_stamp"] != old["file_stamp"]:
                    restamped.append(row | old | {"file_stamp": row["file_stamp"]})
                continue
            changed.append(row)
            if row["text"] is not None and (row["text_id"] != old.get("text_id") or old["text_dropped"]):
                texts.append(row)
        are_new = not any(row["document_id"] in before for row in texts)
        self._lake[TEXTS].upsert(texts, not_in=marked if are_new else ())
        self._lake[DOCUMENTS].upsert(changed + restamped)
        self.stored += len(changed)
        if changed:
            self._on_stored()

    def log_statuses(self, origin: str, external_ids: Sequence[str]) -> dict[str, LogStatus]:
        """The log status of those documents that are stored or held."""
        self._await_writing()
        wanted = {digest(origin, external_id): external_id for external_id in external_ids}
        rows = self._find(list(wanted), ["document_id", "log_status"])
        rows += [self._held[document_id] for document_id in wanted if document_id in self._held]
        return {wanted[row["document_id"]]: row["log_status"] for row in rows}

    def stored_files(self) -> list[tuple[str, str, str | None]]:
        """The external id, project and stamp of each document that came from a file."""
        self._await_writing()
        with reading(self._lake) as database:
            return database.run("pending/stored_files").fetchall()

    def _find(self, document_ids: list[str], columns: list[str]) -> list[Row]:
        return list(self._lake[DOCUMENTS].find("document_id", document_ids, columns).to_pylist())

    def _row(self, document: Document) -> Row:
        row = dict.fromkeys(DOCUMENTS.columns) | {name: _cleaned(getattr(document, name)) for name in keys.FIELDS}
        document_id = document.document_id
        row |= {
            "document_id": document_id,
            "source": _cleaned(self._source),
            "thread_id": row["thread_id"] or document_id,
            "created_at": keys.real_date(row["created_at"]),
            "job_key": keys.job_key(row),
            "log_status": document.log_status or ("missing" if document.text is None else "stored"),
            "file_stamp": document.file_stamp,
            "text": None,
            "text_id": None,
            "text_bytes": 0,
            "text_dropped": False,
        }
        if document.text is not None:
            kept = cut_to(document.text, self._limits.log_bytes)
            if kept.was_cut:
                self.cut += 1
                row["log_status"] = "cut"
            text = redact_utf8(_encoded(kept.text))
            row |= {"text": text, "text_id": digest(document_id, text), "text_bytes": len(text)}
        return row


def _still_true(old: Row, new: Row) -> Row:
    kept = [name for name, (other, value) in _KEPT_WHILE.items() if old[name] and not new[name] and new[other] == value]
    kept += _TEXT_COLUMNS if old["text_id"] and not new["text_id"] else ()
    return {name: old[name] for name in kept}


def _encoded(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return well_formed(text).encode()


def _cleaned(value: Any) -> Any:
    if isinstance(value, Step):
        return json.dumps(value._replace(name=_cleaned(value.name)), ensure_ascii=False)
    if isinstance(value, str):
        return redact(well_formed(value))
    return tuple(map(_cleaned, value)) if isinstance(value, tuple) else value
