"""The `files` source."""

from collections.abc import Iterable, Iterator

from mining.errors import UsageError
from mining.records import Document
from mining.sources.base import Gap, Pulled, Source, Window
from mining.sources.files.archives import is_archive, unpacked
from mining.sources.files.folders import disk_file, files_under, unreadable
from mining.sources.files.imports import Importer, is_import
from mining.sources.files.streams import READ_ERRORS, File, opened
from mining.sources.files.texts import with_text
from mining.text.decoding import is_binary


class FilesSource(Source):
    """Reads everything under `path` each time. It has no cursor, since a file of any age may turn up."""

    def pull(self, window: Window) -> Iterator[Pulled]:
        path, limits = self.settings.path, self.context.limits
        if path is None or not path.exists():
            raise UsageError(f"{path}: no such file or folder")
        found = files_under(path, limits) if path.is_dir() else [disk_file(path, limits)]
        yield from _Reading(self.settings.project or "local", window).of(found)


class _Reading:
    def __init__(self, project: str, window: Window) -> None:
        self._project = project
        self._window = window
        self._importer = Importer(project, self._is_wanted)

    def _is_wanted(self, document: Document) -> bool:
        since, until, moment = self._window.since, self._window.until, document.created_at
        return moment is None or ((since is None or since <= moment) and (until is None or moment < until))

    def of(self, found: Iterable[File | Gap]) -> Iterator[Document | Gap]:
        others = []
        for file in found:
            if isinstance(file, Gap):
                yield file
                continue
            try:
                with opened(file) as content:
                    wanted = is_import(file, content)
                if wanted:
                    with opened(file) as content:
                        yield from self._importer.read(file, content)
                else:
                    others.append(file)
            except READ_ERRORS as error:
                yield unreadable(file.key, error)
        for file in others:
            if file.key not in self._importer.named_files:
                try:
                    yield from self._loose(file)
                except READ_ERRORS as error:
                    yield unreadable(file.key, error)

    def _loose(self, file: File) -> Iterator[Document | Gap]:
        with opened(file) as content:
            if is_archive(content.head):
                with unpacked(file, content) as archive:
                    yield from self.of([*archive.gaps, *archive.files().values()])
            elif is_binary(content.head):
                yield Gap("binary file", f"{file.key}: skipped, as it is not text")
            else:
                from mining.text.kinds import date_in, reads_like_log

                kept = content.kept(file.limits.log_bytes)
                document = Document(
                    origin="file",
                    external_id=file.key,
                    kind="ci_job" if reads_like_log(kept.text) else "report",
                    project=self._project,
                    created_at=date_in(kept.text) or file.modified,
                )
                if self._is_wanted(document):
                    yield with_text(document, kept)
