"""Opens a file whatever it is compressed with, within the limits on size and nesting."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import IO, Any, NamedTuple

import zstandard

from mining.records import Limits
from mining.text.cutting import Kept, cut_stream
from mining.text.decoding import SNIFF_BYTES, encoding_of, error_handler

CHUNK_BYTES = 2**20
# What `zstd --long=30` needs. The default refuses such files.
_ZSTD_WINDOW_BYTES = 2**30


class Unreadable(Exception):
    """A file cannot be read. The message gives the cause without the file's name."""


class TooLarge(Unreadable):
    """An archive and all that is nested in it have unpacked to more than the limit."""


READ_ERRORS = (
    Unreadable,
    OSError,
    EOFError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    zstandard.ZstdError,
)


def cause_of(error: BaseException) -> str:
    if isinstance(error, Unreadable):
        return str(error)
    if isinstance(error, EOFError):
        return "it is cut short"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"it is damaged ({error})"


class Allowance:
    """How much more one file on disk may unpack to. A part that is read twice is charged once."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._spent = 0
        self._reached: dict[tuple[str, int], int] = {}

    def charge(self, part: tuple[str, int], position: int) -> None:
        before = self._reached.get(part, 0)
        if position > before:
            self._reached[part] = position
            self._spent += position - before
        if self._spent > self._limit:
            raise TooLarge(f"it unpacks to more than {self._limit:,} bytes; raise archive_bytes under [limits]")


@dataclass(frozen=True, kw_only=True)
class File:
    """A file on disk or a member of an archive."""

    # The resolved path. A member's name follows its archive's, as if that were a folder.
    key: str
    modified: datetime | None
    open_raw: Callable[[], IO[bytes]]
    # Finds a file by a path relative to this one's folder, and only inside it.
    beside: Callable[[str], "File"]
    limits: Limits
    allowance: Allowance = field(repr=False)
    # How many archives are around it.
    depth: int = 0

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    def nested(self, levels: int = 1) -> "File":
        if self.depth + levels > self.limits.archive_depth:
            limit = self.limits.archive_depth
            raise Unreadable(f"it is packed more than {limit} deep; raise archive_depth under [limits]")
        return replace(self, depth=self.depth + levels)


class Content(NamedTuple):
    """A file's bytes with all compression undone. `stream` starts at the first byte of `head`."""

    head: bytes
    stream: IO[bytes]
    layers: int

    def text(self, newline: str | None = "") -> IO[str]:
        encoding = encoding_of(self.head)
        return io.TextIOWrapper(self.stream, encoding, error_handler(encoding), newline)

    def kept(self, limit: int) -> Kept:
        text = self.text()
        return cut_stream(iter(lambda: text.read(CHUNK_BYTES), ""), limit)


class _ChunkReader(io.RawIOBase):
    """An iterator of chunks as a stream."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._rest:
            chunk = next(self._chunks, None)
            if chunk is None:
                return 0
            self._rest = memoryview(chunk)
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def stream_of(chunks: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_ChunkReader(chunks), 2**16)


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    # read1 hands over what a damaged stream still gives before it fails.
    read = getattr(stream, "read1", stream.read)
    return iter(lambda: read(CHUNK_BYTES), b"")


def _unzstd(stream: IO[bytes]) -> IO[bytes]:
    return stream_of(_zstd_chunks(stream))


def _zstd_chunks(stream: IO[bytes]) -> Iterator[bytes]:
    # The library's stream reader takes a cut file for a whole one. Its other reader has no cap on
    # output, so it is fed in sips: one byte can unpack to 32 kB.
    decompressor = zstandard.ZstdDecompressor(max_window_size=_ZSTD_WINDOW_BYTES)
    frame = None
    while data := stream.read(512):
        while data:
            frame = frame or decompressor.decompressobj()
            yield frame.decompress(data)
            data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    if frame:
        raise EOFError


_COMPRESSIONS: tuple[tuple[re.Pattern[bytes], Callable[[IO[bytes]], Any]], ...] = (
    (re.compile(rb"\x1f\x8b\x08"), gzip.open),
    (re.compile(rb"\xfd7zXZ\x00"), lzma.open),
    (re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"), _unzstd),
    (re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"), bz2.open),
)


@contextmanager
def opened(file: File) -> Iterator[Content]:
    """Compression is recognised by content, since names lie."""
    with ExitStack() as stack:
        stream, layers = stack.enter_context(file.open_raw()), 0
        while True:
            head, stream = _peeked(stream)
            unpack = next((unpack for magic, unpack in _COMPRESSIONS if magic.match(head)), None)
            if unpack is None:
                yield Content(head, stream, layers)
                return
            # One layer belongs to the file, as in `.tar.gz`. More are nesting.
            file.nested(layers)
            layers += 1
            stream = _charged(stack.enter_context(unpack(stream)), file, layers)


def _charged(stream: IO[bytes], file: File, layer: int) -> IO[bytes]:
    def chunks() -> Iterator[bytes]:
        position = 0
        for chunk in chunks_of(stream):
            position += len(chunk)
            file.allowance.charge((file.key, layer), position)
            yield chunk

    return stream_of(chunks())


def _peeked(stream: IO[bytes]) -> tuple[bytes, IO[bytes]]:
    head = stream.read(SNIFF_BYTES)
    if stream.seekable():
        stream.seek(0)
        return head, stream

    def chunks() -> Iterator[bytes]:
        yield head
        yield from chunks_of(stream)

    return head, stream_of(chunks())
