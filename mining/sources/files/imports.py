"""Reads the import format."""

import io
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
from mining.text.cutting import cut_to
from mining.text.decoding import decode, is_binary

_HOLDS_JSON = re.compile(r'^\s*\[?\s*\{\s*"', re.MULTILINE)
_JSON_NAME = re.compile(r"\.(?:nd)?json", re.IGNORECASE)
_SAMPLED_ROWS = 20
# A profiler's trace is one huge object, and must not be parsed just to learn that.
_SAMPLED_CHARS = 2 * 2**20
_LONGEST_ROW_CHARS = 64 * 2**20


def is_import(file: File, content: Content) -> bool:
    """Judged by the first rows: JSON without our keys, or among lines of text, is a log. Uses up the stream."""
    head = decode(content.head).replace("\r", "\n")
    if is_archive(content.head) or is_binary(content.head) or not _HOLDS_JSON.search(head):
        return False
    sample = content.text(newline=None).read(_SAMPLED_CHARS)
    rows = list(islice(rows_in(io.StringIO(sample), _SAMPLED_CHARS), _SAMPLED_ROWS))
    parsed = [row for row in rows if not row.problem]
    if not parsed:
        # An export whose rows are all broken, or whose first is very long, must not pass for a log.
        key = "(?:id|body)" if len(sample) < _SAMPLED_CHARS else "body"
        return bool(re.match(rf'\s*\[?\s*\{{(?:[^{{}}]*,)?\s*"{key}"\s*:', head))
    ours = sum(is_ours(row.fields) for row in parsed)
    if _JSON_NAME.search(file.name):
        return 4 * ours >= len(parsed)
    return 2 * ours >= len(rows) and bool(re.match(r"\s*[\[{#/`]", head))


class Importer:
    """Reads imports, and remembers the files that they name, which are then not read a second time."""

    def __init__(self, project: str, is_wanted: Callable[[Document], bool]) -> None:
        self.named_files: set[str] = set()
        self._project = project
        self._is_wanted = is_wanted

    def read(self, file: File, content: Content) -> Iterator[Document | Gap]:
        # Room for a body at the limit, with its escapes.
        longest = max(2 * file.limits.log_bytes, _LONGEST_ROW_CHARS)
        for row in rows_in(content.text(newline=None), longest):
            try:
                yield from self._documents(file, row)
            except ValueError as error:
                yield Gap("bad_row", f"{file.key}, line {row.line}: {error}", is_error=True)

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
            if not self._is_wanted(document):
                return
            if named:
                document = with_text(document, text_of(named))
            elif document.text:
                document = with_text(document, cut_to(document.text, file.limits.log_bytes))
            yield document
        except READ_ERRORS as error:
            raise ValueError(f"path {path!r}: {cause_of(error)}") from error
