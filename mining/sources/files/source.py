"""The `files` source."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

from mining.digests import digest
from mining.errors import UsageError
from mining.records import PAGE_MARKER, Document
from mining.sources.base import Gap, Pulled, Source, Unchanged, Window
from mining.sources.files.archives import is_archive, unpacked
from mining.sources.files.folders import disk_file, files_under, time_of, uncompressed, unreadable
from mining.sources.files.github_logs import one_file_a_job
from mining.sources.files.imports import Importer, is_import
from mining.sources.files.junit_files import JunitFiles
from mining.sources.files.loose import loose_documents
from mining.sources.files.stored import Stamp, StoredFiles
from mining.sources.files.streams import READ_ERRORS, File, TooLarge, opened
from mining.sources.files.texts import not_text, was_cut
from mining.sources.settings import SourceSettings
from mining.sources.targets import LOCAL_PROJECT
from mining.sources.windows import is_within
from mining.text.decoding import SNIFF_BYTES, is_binary

_Items = Iterator[Document | Gap]
_DIGESTED_CHARS = 2**20


class FilesSource(Source):
    """Looks at everything under `path` each time. It has no cursor, since a file of any age may turn up."""

    def pull(self, window: Window) -> Iterator[Pulled]:
        settings, limits = self.settings, self.context.limits
        path, encoding = settings.path, settings.encoding
        if path is None or not path.exists():
            raise UsageError(f"there is no file or folder {path}")
        if not (path.is_dir() or path.is_file()):
            raise UsageError(f"{path} is a pipe, socket or device; save it to a file first")
        deciding = repr((settings.project, encoding, settings.complete, limits.log_bytes))
        stored = StoredFiles(self.context.stored_files(), deciding)
        found = files_under(path, limits, encoding) if path.is_dir() else [disk_file(path, limits, encoding)]
        for item in _Reading(settings, window, stored).of(found, is_target=path.is_file()):
            if isinstance(item, Document) and item.kind == "ci_job" and settings.complete:
                item = replace(item, in_complete_set=True)
            yield item
            if isinstance(item, Document) and item.log_status == "cut":
                yield was_cut(item.external_id)
        yield from (Unchanged(project, count) for project, count in stored.skipped.items())


class _Reading:
    def __init__(self, settings: SourceSettings, window: Window, stored: StoredFiles) -> None:
        self._project = settings.project or LOCAL_PROJECT
        self._window = window
        self._stored = stored
        self._importer = Importer(self._project, self._is_wanted, stored)

    def of(self, found: Iterable[File | Gap], *, is_target: bool = False) -> _Items:
        """Imports go first, and test reports last: a file that another takes in is not read a second time."""
        files = []
        for file in found:
            if isinstance(file, Gap):
                yield file
            else:
                files.append(file)
        reports = JunitFiles(files)
        states = {file.key: self._state(file, reports) for file in files}
        imports: list[File] = []
        others: list[File] = []
        for file in files:
            is_one = not self._stored.has(states[file.key]) and (yield from _guarded(file, self._gather(file)))
            if is_one is not None:
                (imports if is_one else others).append(file)
        for file in imports:
            yield from _guarded(file, self._importer.read(file, reports))
        yield from self._importer.finish(reports)
        as_found = {file.key: file for file in others}
        others = one_file_a_job([file for file in others if file.key not in self._importer.named_files])
        for file in sorted(others, key=lambda file: file.key in reports.paired):
            if file.key in reports.taken:
                continue
            state = states[file.key] if as_found.get(file.key) is file else self._state(file, reports)
            if self._stored.skips(state):
                if self._stored.has_reports(state):
                    reports.take(file)
            else:
                yield from _guarded(file, self._other(file, state, reports, is_target))

    def _state(self, file: File, reports: JunitFiles) -> str | None:
        beside = reports.candidates(file)
        return self._stored.state_of(self._stored.key_of(file, beside), [file, *beside])

    def _is_wanted(self, document: Document) -> bool:
        return is_within(document.created_at, self._window.since, self._window.until)

    def _gather(self, file: File) -> Generator[Document | Gap, None, bool]:
        """False where the file is no import."""
        with opened(file) as content:
            if not is_import(file, content):
                return False
        yield from self._importer.gather(file)
        return True

    def _other(
        self, file: File, state: str | None, reports: JunitFiles, is_target: bool
    ) -> Generator[Document | Gap, None, None]:
        skipped = Gap("binary_file", f"{file.key}: skipped, as {not_text(file)}", is_error=is_target)
        with opened(file) as content:
            if is_archive(content.head):
                with unpacked(file, content) as archive:
                    yield from [skipped] if archive.is_package else self.of([*archive.gaps, *archive.files()])
            elif len(content.head) < SNIFF_BYTES and content.opening.strip() in ("", "[]"):
                yield Gap("empty_file", f"{file.key}: skipped, as it is empty")
            elif is_binary(content.head, file.encoding):
                yield skipped
            elif PAGE_MARKER.encode() not in content.head:
                key = self._stored.key_of(file, reports.candidates(file))
                blank = Document(
                    origin="file",
                    external_id=key,
                    kind="report",
                    project=self._project,
                    created_at=time_of(file.modified_s),
                )
                items = loose_documents(blank, file, content, reports, is_target=is_target)
                yield from self._stamped(items, key, file, state, reports)

    def _stamped(self, items: _Items, key: str, file: File, state: str | None, reports: JunitFiles) -> _Items:
        """One file's items that are wanted, and none of its documents if it is a copy."""
        # A mailbox can be larger than memory, and its mails have ids of their own, so only a file's own are held.
        held: list[Document] = []
        count = 0
        for item in items:
            if isinstance(item, Gap):
                state = None if item.is_error else state
                yield item
            elif not self._is_wanted(item):
                state = None
            else:
                count += 1
                if item.origin != "file":
                    yield from held
                    held.clear()
                held.append(item)
        if not held:
            return
        has_reports = any(report.key in reports.taken for report in reports.candidates(file))
        stamp = Stamp(state, count, _content_digest(file, held), is_member=file.depth > 0, has_reports=has_reports)
        if held[0].origin == "file" and (original := self._stored.original_of(key, stamp)):
            yield Gap("copy", f"{file.key}: skipped, as it is a copy of {original}")
        else:
            yield from [*held[:-1], replace(held[-1], file_stamp=stamp.written)]


def _content_digest(file: File, documents: list[Document]) -> str:
    """A piece at a time, so that a huge text is never there twice."""
    texts = [document.text or "" for document in documents]
    pieces = (text[at : at + _DIGESTED_CHARS] for text in texts for at in range(0, len(text), _DIGESTED_CHARS))
    return digest(documents[0].project, uncompressed(file.name), *map(digest, pieces))


def _guarded(
    file: File, items: Generator[Document | Gap, None, bool | None]
) -> Generator[Document | Gap, None, bool | None]:
    """One unreadable file costs only itself. One that is too large ends the archive on disk that holds it."""
    try:
        return (yield from items)
    except READ_ERRORS as error:
        if isinstance(error, TooLarge) and file.depth:
            raise
        yield unreadable(file.key, error)
    return None
