"""Reads the import format."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from mining.records import Document
from mining.sources.base import Gap
from mining.sources.files.archives import is_archive
from mining.sources.files.fields import document_of, is_ours, known_fields
from mining.sources.files.rows import Row, rows_in
from mining.sources.files.streams import READ_ERRORS, Content, File, cause_of
from mining.sources.files.texts import text_of, with_text
from mining.text.decoding import decode, is_binary

_STARTS_WITH_JSON = re.compile(r'\s*+(?:[^\r\n]*+\s++){0,2}?\[?\s*+\{\s*+"')
_SAMPLED_ROWS = 20
_LONGEST_ROW_CHARS = 64 * 2**20


def is_import(file: File, content: Content) -> bool:
    """JSON without our keys is some program's log. Uses up the stream."""
    if is_archive(content.head) or is_binary(content.head) or not _STARTS_WITH_JSON.match(decode(content.head)):
        return False
    ours = others = 0
    for row in islice(_rows(file, content), _SAMPLED_ROWS):
        ours += is_ours(row.fields)
        others += not is_ours(row.fields)
        if ours >= max(others, 1):
            return True
    # An export whose every row is broken must not pass for a log.
    return bool(ours) or (not row.fields and bool(re.match(r'\s*\[?\s*\{\s*"id"\s*:', decode(content.head))))


def _rows(file: File, content: Content) -> Iterator[Row]:
    # Room for a body at the limit, with its escapes.
    return rows_in(content.text(newline=None), max(2 * file.limits.log_bytes, _LONGEST_ROW_CHARS))


class Importer:
    """Reads imports, and remembers the files that they name, which are then not read a second time."""

    def __init__(self, project: str, is_wanted: Callable[[Document], bool]) -> None:
        self.named_files: set[str] = set()
        self._project = project
        self._is_wanted = is_wanted

    def read(self, file: File, content: Content) -> Iterator[Document | Gap]:
        for row in _rows(file, content):
            try:
                yield from self._documents(file, row)
            except ValueError as error:
                yield Gap("bad row", f"{file.key}, line {row.line}: {error}", is_error=True)

    def _documents(self, file: File, row: Row) -> Iterator[Document]:
        if row.problem:
            raise ValueError(row.problem)
        fields = known_fields(row.fields)
        path = fields.get("path")
        try:
            named = file.beside(path.strip()) if isinstance(path, str) else None
            if named:
                self.named_files.add(named.key)
            document = document_of(fields, self._project)
            if self._is_wanted(document):
                yield with_text(document, text_of(named)) if named else document
        except READ_ERRORS as error:
            raise ValueError(f"path {path!r}: {cause_of(error)}") from error
