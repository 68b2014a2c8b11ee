"""Lists the members of a tar or zip. Their names are only ever keys: nothing is unpacked under them."""

import calendar
import io
import os
import posixpath
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import IO

import zstandard

from mining.records import LAKE_MARKER
from mining.sources.base import Gap
from mining.sources.files.folders import (
    VERSION_CONTROL_FOLDERS,
    find_beside,
    outside_the_folder,
    time_of,
    unreadable,
)
from mining.sources.files.streams import (
    CHUNK_BYTES,
    READ_ERRORS,
    Content,
    File,
    TooLarge,
    Unreadable,
    charged,
    stream_of,
)

# macOS adds a shadow of each file to the archives that it makes.
_SKIPPED_FOLDERS = VERSION_CONTROL_FOLDERS | {"__MACOSX"}
_MOST_MEMBERS = 500_000
_LONGEST_TAR_HEADER = 2**20


def is_archive(head: bytes) -> bool:
    return _is_zip(head) or head[257:263] in (b"ustar\0", b"ustar ")


def _is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


class Archive:
    """The members by name, readable in any order, since an import may come after the logs that it names."""

    def __init__(self, file: File) -> None:
        self.file = file.nested()
        self.members: dict[str, File] = {}
        self.gaps: list[Gap] = []

    def add(self, name: str, seconds: float, open_raw: Callable[[], IO[bytes]]) -> None:
        if len(self.members) >= _MOST_MEMBERS:
            raise TooLarge(f"it has more than {_MOST_MEMBERS:,} members; unpack it and pull the folder")
        name = _normal(name)
        self.members[name] = replace(
            self.file,
            key=f"{self.file.key}/{name}",
            modified=time_of(seconds) or self.file.modified,
            open_raw=open_raw,
            beside=partial(self._beside, posixpath.dirname(name)),
        )

    def files(self) -> dict[str, File]:
        lakes = tuple(name.removesuffix(LAKE_MARKER) for name in self.members if name.endswith(LAKE_MARKER))
        return {
            name: member
            for name, member in sorted(self.members.items())
            if not (name.startswith(lakes) or member.name.startswith("._") or _SKIPPED_FOLDERS & set(name.split("/")))
        }

    def _beside(self, folder: str, relative: str) -> File:
        def find(name: str) -> File | None:
            name = posixpath.normpath(name)
            if name.startswith("/") or name.partition("/")[0] == "..":
                raise outside_the_folder()
            return self.members.get(posixpath.join(folder, name))

        return find_beside(relative, find)


def _normal(name: str) -> str:
    return posixpath.normpath("/" + name.replace("\\", "/")).lstrip("/")


@contextmanager
def unpacked(file: File, content: Content) -> Iterator[Archive]:
    archive = Archive(file)
    with ExitStack() as stack:
        if _is_zip(content.head):
            _list_zip(archive, content, stack)
        else:
            _list_tar(archive, content, stack.enter_context(tempfile.TemporaryFile()))
        yield archive


def _list_zip(archive: Archive, content: Content, stack: ExitStack) -> None:
    stream = content.stream
    if not stream.seekable():
        stream = stack.enter_context(tempfile.TemporaryFile())
        shutil.copyfileobj(content.stream, stream, CHUNK_BYTES)
    try:
        packed = stack.enter_context(zipfile.ZipFile(stream))
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise Unreadable(f"this zip is damaged or cut short ({error})") from error
    archive.file.allowance.check(sum(member.file_size for member in packed.infolist()))
    for member in packed.infolist():
        if (member.external_attr >> 16) & 0o170000 == 0o120000:
            archive.gaps.append(_skipped_link(archive, member.filename))
        elif not member.filename.endswith(("/", "\\")):
            # A zip's times have no zone. Reading them as UTC gives the same result everywhere.
            seconds = calendar.timegm(member.date_time) if 1 <= member.date_time[1] <= 12 else 0
            archive.add(member.filename, seconds, partial(_open_zipped, archive.file, packed, member))


def _open_zipped(file: File, packed: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise Unreadable("it needs a password; unpack it first")
    try:
        return charged(packed.open(member), replace(file, key=f"{file.key}/{member.filename}"), 0)
    except (NotImplementedError, ValueError) as error:
        raise Unreadable(f"{error}; unpack it first") from error


class _TarMember(tarfile.TarInfo):
    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> "_TarMember":
        # tarfile takes a cut or damaged header for the archive's end, and reads a long name whole.
        if len(buf) < tarfile.BLOCKSIZE:
            raise EOFError
        try:
            member = super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError as error:
            if any(buf):
                raise Unreadable(f"this tar is damaged ({error})") from error
            raise
        if not member.isreg() and member.size > _LONGEST_TAR_HEADER:
            raise Unreadable("this tar is damaged (an oversized header)")
        return member


def _list_tar(archive: Archive, content: Content, spool: IO[bytes]) -> None:
    """A compressed tar can only be read in order, so its members wait in a nameless file, compressed again."""
    compressor = zstandard.ZstdCompressor(level=1)
    try:
        with tarfile.open(fileobj=content.stream, mode="r|", bufsize=2**16, tarinfo=_TarMember) as packed:
            for member in packed:
                if member.isreg():
                    if member.issparse() or not (content.layers or archive.file.depth > 1):
                        archive.file.allowance.charge((f"{archive.file.key}/{member.name}", 0), member.size)
                    archive.file.allowance.check(0 if member.issparse() or not content.layers else member.size - 2**21)
                    start = spool.tell()
                    compressor.copy_stream(packed.extractfile(member), spool)  # type: ignore[arg-type]
                    archive.add(member.name, member.mtime, partial(_open_spooled, spool, start, spool.tell()))
                elif not member.isdir():
                    _add_link(archive, member)
    except TooLarge:
        raise
    except READ_ERRORS as error:
        archive.gaps.append(unreadable(archive.file.key, error))
    spool.flush()


def _add_link(archive: Archive, member: tarfile.TarInfo) -> None:
    # tar stores the second name of a file as a hard link to the first.
    if member.islnk() and (first := archive.members.get(_normal(member.linkname))):
        archive.add(member.name, member.mtime, first.open_raw)
    else:
        archive.gaps.append(_skipped_link(archive, member.name))


def _skipped_link(archive: Archive, name: str) -> Gap:
    return Gap("special file", f"{archive.file.key}/{_normal(name)}: skipped a link or device")


def _open_spooled(spool: IO[bytes], start: int, end: int) -> IO[bytes]:
    step = io.DEFAULT_BUFFER_SIZE * 8
    packed = stream_of(os.pread(spool.fileno(), min(step, end - at), at) for at in range(start, end, step))
    return stream_of(zstandard.ZstdDecompressor().read_to_iter(packed))
