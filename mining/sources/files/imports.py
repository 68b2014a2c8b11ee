"""Reads imports: our own format, and other systems' exports as JSON or CSV."""

import io
import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import IO, Any

from mining.records import Document
from mining.sources.base import Gap
from mining.sources.files import rows
from mining.sources.files.archives import is_archive
from mining.sources.files.columns import fields_of, has_test_key, is_ours, result_in, written_date
from mining.sources.files.fields import Unfinished, document_of, read_values
from mining.sources.files.junit_files import JunitFiles
from mining.sources.files.results import JobResults
from mining.sources.files.rows import Row
from mining.sources.files.stored import Stamp, StoredFiles
from mining.sources.files.streams import READ_ERRORS, Content, File, Text, cause_of, opened
from mining.sources.files.texts import text_gaps, text_of, undecoded, with_reports, with_text
from mining.text.cutting import cut_to
from mining.text.decoding import UNDECODED, is_binary

_HOLDS_JSON = re.compile(r'^\s*\[?\s*\{\s*"', re.MULTILINE)
_STARTS_AS_JSON = re.compile(r'\s*\[?\s*\{\s*"')
_JSON_NAME = re.compile(r"\.(?:nd)?json", re.IGNORECASE)
_TABLE_NAME = re.compile(r"\.[ct]sv\b", re.IGNORECASE)
# A profiler's trace is one huge object, and must not be parsed just to learn that.
_TELLING_KEY = re.compile(r'"(?:body|path|kind|conclusion|result|outcome|status|state|job_?name|title)"\s*:', re.I)
_SURE_KEY = re.compile(r'"(?:body|conclusion|job_name)"\s*:|"kind"\s*:\s*"(?:ci_job|report)"')
_SLASHED_DATE = re.compile(r"\s*(\d\d?)[/-](\d\d?)[/-](\d{4})\b")
_SAMPLED_ROWS = 20
_SAMPLED_FOR_TESTS = 200
_SAMPLED_CHARS = 2 * 2**20
_LONGEST_ROW_CHARS = 64 * 2**20


def is_import(file: File, content: Content) -> bool:
    """Judged by the first rows: JSON without our keys, or among lines of text, is no import. Uses up the stream."""
    head = _head(content)
    is_table = _header(file, head)
    if not (is_table or _HOLDS_JSON.search(head)) or is_archive(content.head) or is_binary(content.head, file.encoding):
        return False
    is_named_so = _JSON_NAME.search(file.name)
    if not is_table and not (is_named_so or _STARTS_AS_JSON.match(head) or re.match(r"\s*(?:#|//|```)", head)):
        return False
    sample = content.text().read(_SAMPLED_CHARS)
    if is_table or rows.is_json_lines(sample) or len(sample) < _SAMPLED_CHARS:
        first = list(islice(_rows(file, io.StringIO(sample), sample), _SAMPLED_ROWS))
    elif _TELLING_KEY.search(head):
        with opened(file) as whole:
            first = list(islice(_rows(file, whole.text(), sample), _SAMPLED_ROWS))
    else:
        return False
    if parsed := [row for row in first if not row.problem]:
        ours = sum(map(is_ours, parsed))
        return 4 * ours >= len(parsed) if is_named_so or is_table else 2 * ours >= len(first)
    # An export with no rows, or only broken ones, must not pass for a log.
    if is_table:
        return bool(_TABLE_NAME.search(file.name))
    return bool(_SURE_KEY.search(head) and (is_named_so or not re.search(r'^[^\s\[\]{}"#/`]', head, re.MULTILINE)))


def _head(content: Content) -> str:
    return content.opening.replace("\r\n", "\n").replace("\r", "\n")


def _header(file: File, head: str) -> rows.Header | None:
    if _STARTS_AS_JSON.match(head):
        return None
    return rows.header_in(head, may_have_title=bool(_TABLE_NAME.search(file.name)) or head.startswith("sep="))


def _rows(file: File, text: IO[str], head: str) -> Iterator[Row]:
    # Room for a body at the limit, with its escapes.
    longest = max(2 * file.limits.log_bytes, _LONGEST_ROW_CHARS)
    if header := _header(file, head):
        return rows.table_rows(text, header, longest)
    return (rows.json_lines if rows.is_json_lines(head) else rows.json_document)(text, longest)


def _cut(document: Document, file: File) -> Document:
    return with_text(document, Text(*cut_to(document.text, file.limits.log_bytes))) if document.text else document


class _Export:
    """One import's rows, and what holds for them all."""

    def __init__(self, file: File) -> None:
        self.file = file
        # One of each kind.
        self.warnings: dict[str, Gap] = {}
        # For each project and id, the place of its first row and a hash of what that gave.
        self._first_rows: dict[tuple[str, str], tuple[str, int]] = {}

    def rows(self) -> Iterator[Row]:
        with opened(self.file) as content:
            head = content.text().read(_SAMPLED_CHARS)
        with opened(self.file) as content:
            yield from _rows(self.file, content.text(), head)

    def guarded(self, place: str, items: Iterator[Document | Gap]) -> Iterator[Document | Gap]:
        try:
            yield from items
        except Unfinished:
            yield Gap("unfinished_job", f"{self.file.key}, {place}: skipped a job that has not ended")
        except ValueError as error:
            yield self.bad(place, error)

    def bad(self, place: str, error: ValueError) -> Gap:
        return Gap("bad_row", f"{self.file.key}, {place}: {error}", is_error=True)

    def repeats(self, document: Document, path: str | None, place: str) -> bool:
        """Whether an earlier row gave the same. Raises ValueError if one gave something else under this id."""
        key, content = (document.project, document.external_id), hash((document, path))
        if key not in self._first_rows:
            self._first_rows[key] = (place, content)
            return False
        first_place, first_content = self._first_rows[key]
        if content != first_content:
            raise ValueError(f"it differs from {first_place}, which has the id {key[1]!r} too; give each its own id")
        return True

    def mend_date(self, fields: dict[str, Any]) -> None:
        """A spreadsheet writes 02/03/2026, which reads two ways unless another row has a day past the 12th."""
        written = str(fields.get("created_at"))
        if (found := _SLASHED_DATE.match(written)) and len(self._day_positions) == 1:
            day, month = (found[1], found[2]) if 1 in self._day_positions else (found[2], found[1])
            fields["created_at"] = f"{found[3]}-{month:0>2}-{day:0>2}{written[found.end() :]}"

    @cached_property
    def _day_positions(self) -> set[int]:
        dates = filter(None, (_SLASHED_DATE.match(written_date(row)) for row in self.rows()))
        return {position for found in dates for position in (1, 2) if int(found[position]) > 12}


class Importer:
    """Reads imports, and remembers the files that they name, which are then not read a second time.

    One job's tests may be spread over files, so `gather` all of them, `read` all of them, and then `finish`.
    """

    def __init__(self, project: str, is_wanted: Callable[[Document], bool], stored: StoredFiles) -> None:
        self.named_files: set[str] = set()
        self._project = project
        self._is_wanted = is_wanted
        self._stored = stored
        self._ids_given: set[tuple[str, str]] = set()
        self._job_names: dict[tuple[str, str], str] = {}
        self._tested: dict[tuple[str, str], tuple[_Export, str, JobResults]] = {}
        # For each file whose tests are gathered, whether it has other rows too.
        self._has_other_rows: dict[str, bool] = {}

    def gather(self, file: File) -> Generator[Gap, None, None]:
        """Takes in the rows that are tests' results, if the export starts with any."""
        export = _Export(file)
        if not any(map(has_test_key, islice(export.rows(), _SAMPLED_FOR_TESTS))):
            return
        self._has_other_rows[file.key] = False
        for row in export.rows():
            try:
                self._has_other_rows[file.key] |= not self._took_test(export, row)
            except ValueError as error:
                yield export.bad(row.place, error)

    def read(self, file: File, reports: JunitFiles) -> Generator[Document | Gap, None, None]:
        export, is_gathered = _Export(file), file.key in self._has_other_rows
        for row in export.rows() if self._has_other_rows.get(file.key, True) else ():
            if not (is_gathered and result_in(row)):
                yield from export.guarded(row.place, self._of_row(export, row, reports))
        yield from export.warnings.values()

    def finish(self, reports: JunitFiles) -> Iterator[Document | Gap]:
        """The jobs that have no row of their own, only rows for their tests."""
        for export, place, job in list(self._tested.values()):
            if job.fields:
                yield from export.guarded(place, self._documents(export, place, job.fields, reports))
        self._tested.clear()

    def _took_test(self, export: _Export, row: Row) -> bool:
        if not (found := result_in(row)):
            return False
        test, job = found
        if "id" not in job:
            raise ValueError("it has no job_id")
        export.mend_date(job)
        names = read_values({key: job[key] for key in ("project", "id") if key in job})
        key = (names.get("project", self._project), names["id"])
        if key in self._ids_given and key not in self._tested:
            raise ValueError(f"its job {key[1]!r} has been read already; put the tests' rows in a file of their own")
        if key not in self._tested:
            self._tested[key] = (export, row.place, JobResults())
        self._tested[key][2].add(test, job)
        return True

    def _of_row(self, export: _Export, row: Row, reports: JunitFiles) -> Iterator[Document | Gap]:
        if row.problem:
            raise ValueError(row.problem)
        if self._took_test(export, row):
            return
        fields, lacks_kind = fields_of(row)
        export.mend_date(fields)
        if lacks_kind:
            advice = 'rows with job_name and conclusion but no kind are read as jobs; say so with the kind "ci_job"'
            export.warnings.setdefault("kind", Gap("kind_assumed", f"{export.file.key}, {row.place}: {advice}"))
        yield from self._documents(export, row.place, fields, reports)

    def _documents(
        self, export: _Export, place: str, fields: dict[str, Any], reports: JunitFiles
    ) -> Iterator[Document | Gap]:
        file, path = export.file, fields.get("path")
        try:
            named = file.beside(path.strip()) if isinstance(path, str) else None
            beside = reports.take(named) if named and fields["kind"] != "report" else []
            self.named_files.update([named.key] if named else [])
            document = document_of(fields, self._project)
            if export.repeats(document, path, place):
                return
            self._check_name(document)
            if any(isinstance(value, str) and UNDECODED in value for value in fields.values()):
                export.warnings.setdefault("encoding", undecoded(f"{file.key}, {place}", file.encoding))
                document = replace(document, log_status="undecoded") if UNDECODED in (document.text or "") else document
            document, results = self._with_results(document)
            if self._is_wanted(document) and named:
                yield from self._with_file(document, named, beside, results)
            elif self._is_wanted(document):
                yield self._given(_cut(_followed_by(document, results), file))
        except READ_ERRORS as error:
            raise ValueError(f"path {path!r}: {cause_of(error)}") from error

    def _check_name(self, job: Document) -> None:
        """A later file may bring a job up to date, but one with another name is another job."""
        first = job.job_name and self._job_names.setdefault((job.project, job.external_id), job.job_name)
        if first != job.job_name:
            raise ValueError(
                f"the job {first!r} in another file has the id {job.external_id!r} too; give each its own id"
            )

    def _with_results(self, document: Document) -> tuple[Document, str]:
        """The job as its tests' rows complete it, and their report."""
        key = (document.project, document.external_id)
        if document.kind != "ci_job" or key not in self._tested:
            return document, ""
        _, _, job = self._tested.pop(key)
        return replace(document, conclusion=job.conclusion(document.conclusion)), job.report()

    def _with_file(
        self, document: Document, named: File, reports: list[File], results: str
    ) -> Iterator[Document | Gap]:
        state = self._stored.state_of(repr(document) + results, [named, *reports])
        # A later file's row with the same id must still replace an earlier one.
        if (document.project, document.external_id) in self._ids_given or not self._stored.skips(state):
            text = with_reports(text_of(named), reports)
            yield from text_gaps(named, text)
            document = _followed_by(with_text(document, text), results)
            yield self._given(replace(document, file_stamp=Stamp(state).written))

    def _given(self, document: Document) -> Document:
        self._ids_given.add((document.project, document.external_id))
        return document


def _followed_by(document: Document, results: str) -> Document:
    if not results:
        return document
    if not document.text:
        return replace(document, text=results, log_status=None)
    return replace(document, text=document.text.removesuffix("\n") + "\n" + results)
