"""The `files` source."""

from collections.abc import Generator, Iterable, Iterator

from mining.errors import UsageError
from mining.records import PAGE_MARKER, Document
from mining.sources.base import Gap, Pulled, Source, Window
from mining.sources.files.archives import is_archive, unpacked
from mining.sources.files.folders import disk_file, files_under, unreadable
from mining.sources.files.github_logs import one_file_a_job
from mining.sources.files.imports import Importer, is_import
from mining.sources.files.loose import loose_documents
from mining.sources.files.streams import READ_ERRORS, File, TooLarge, opened
from mining.sources.targets import LOCAL_PROJECT
from mining.sources.windows import is_within
from mining.text.decoding import SNIFF_BYTES, decode, is_binary

_Items = Iterator[Document | Gap]


class FilesSource(Source):
    """Reads everything under `path` each time. It has no cursor, since a file of any age may turn up."""

    def pull(self, window: Window) -> Iterator[Pulled]:
        path, limits = self.settings.path, self.context.limits
        if path is None or not path.exists():
            raise UsageError(f"there is no file or folder {path}")
        if not (path.is_dir() or path.is_file()):
            raise UsageError(f"{path} is a pipe, socket or device; save it to a file first")
        reading = _Reading(self.settings.project or LOCAL_PROJECT, window)
        found = files_under(path, limits) if path.is_dir() else [disk_file(path, limits)]
        for item in reading.of(found, must_be_text=path.is_file()):
            yield item
            if isinstance(item, Document) and item.log_status == "cut":
                yield Gap("log_cut", f"{item.external_id}: too long, so only its head and tail are kept; see log_bytes")


class _Reading:
    def __init__(self, project: str, window: Window) -> None:
        self._project = project
        self._window = window
        self._importer = Importer(project, self._is_wanted)

    def of(self, found: Iterable[File | Gap], *, must_be_text: bool = False) -> _Items:
        """Imports go first, because the files that they name are not read a second time."""
        others = []
        for file in found:
            if isinstance(file, Gap):
                yield file
            elif (yield from _guarded(file, self._import(file))) is False:
                others.append(file)
        for file in one_file_a_job([file for file in others if file.key not in self._importer.named_files]):
            yield from _guarded(file, self._other(file, must_be_text))

    def _is_wanted(self, item: Document | Gap) -> bool:
        return isinstance(item, Gap) or is_within(item.created_at, self._window.since, self._window.until)

    def _import(self, file: File) -> Generator[Document | Gap, None, bool]:
        """False where the file is no import."""
        with opened(file) as content:
            if not is_import(file, content):
                return False
        with opened(file) as content:
            yield from self._importer.read(file, content)
        return True

    def _other(self, file: File, must_be_text: bool) -> Generator[Document | Gap, None, None]:
        skipped = Gap("binary_file", f"{file.key}: skipped, as it is not text", is_error=must_be_text)
        with opened(file) as content:
            if is_archive(content.head):
                with unpacked(file, content) as archive:
                    yield from [skipped] if archive.is_package else self.of([*archive.gaps, *archive.files()])
            elif len(content.head) < SNIFF_BYTES and decode(content.head).strip() in ("", "[]"):
                yield Gap("empty_file", f"{file.key}: skipped, as it is empty")
            elif is_binary(content.head):
                yield skipped
            elif PAGE_MARKER.encode() not in content.head:
                yield from filter(self._is_wanted, loose_documents(file, content, self._project))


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
