"""Opens a file whatever it is compressed with, within the limits on size and nesting."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import IO, Any, NamedTuple

import zstandard

from mining.records import Limits
from mining.text.cutting import cut_stream
from mining.text.decoding import MARKED, SNIFF_BYTES, UNDECODED, decode, decode_chunks

CHUNK_BYTES = 2**20
# What `zstd --long=30` needs. The default refuses such files.
_ZSTD_WINDOW_BYTES = 2**30
# Logs shrink 10 to 100 times. One that repeats a line shrinks further, so the ratio counts only past a size.
_HIGHEST_RATIO = 500
_FREE_BYTES = 512 * 2**20


class Unreadable(Exception):
    """A file cannot be read. The message gives the cause without the file's name."""


class TooLarge(Unreadable):
    """An archive and all that is nested in it have unpacked to more than the limit."""


READ_ERRORS = (
    Unreadable,
    OSError,
    EOFError,
    UnicodeError,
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

    def __init__(self, limits: Limits, size: int | None) -> None:
        self._limits = limits
        self._size = size
        self._spent = 0
        self._reached: dict[tuple[str, int], int] = {}

    def charge(self, part: tuple[str, int], position: int) -> None:
        before = self._reached.get(part, 0)
        if position > before:
            self._reached[part] = position
            self._spent += position - before
        if self._spent > (limit := self._limits.archive_bytes):
            raise TooLarge(f"it unpacks to more than {limit:,} bytes; raise archive_bytes under [limits]")
        if self._size is not None:
            self.check_ratio(self._spent, self._size)

    def check_ratio(self, unpacked: int, packed: int) -> None:
        if unpacked > max(_HIGHEST_RATIO * packed, _FREE_BYTES, 4 * self._limits.log_bytes):
            raise TooLarge(f"it unpacks to over {_HIGHEST_RATIO} times its size; if it is a real log, unpack it first")


@dataclass(slots=True, kw_only=True)
class File:
    """A file on disk or a member of an archive."""

    # The resolved path. A member's name follows its archive's, as if that were a folder.
    key: str
    # In seconds since 1970.
    modified_s: float
    open_raw: Callable[[], IO[bytes]]
    # Finds a file by a path relative to this one's folder, and only inside it.
    beside: Callable[[str], "File"]
    limits: Limits
    allowance: Allowance = field(repr=False)
    # How many archives are around it.
    depth: int = 0
    encoding: str | None = None
    # Differs whenever the content does. Empty where that cannot be promised.
    state: str = ""
    # For a job of GitHub's log archive: the files that hold it again, step by step.
    steps: tuple["File", ...] = ()

    @property
    def folder(self) -> str:
        return self.key.rpartition("/")[0]

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    def nested(self, levels: int = 1) -> "File":
        if self.depth + levels > self.limits.archive_depth:
            limit = self.limits.archive_depth
            raise Unreadable(f"it is packed more than {limit} deep; raise archive_depth under [limits]")
        return replace(self, depth=self.depth + levels)


class Text(NamedTuple):
    text: str
    was_cut: bool = False
    # Whether some of its bytes were not in its encoding, and became U+FFFD.
    is_undecoded: bool = False


class Content(NamedTuple):
    """A file's bytes with all compression undone. `stream` starts at the first byte of `head`."""

    head: bytes
    stream: IO[bytes]
    layers: int
    encoding: str | None

    @property
    def opening(self) -> str:
        return decode(self.head, self.encoding)

    def text(self) -> IO[str]:
        """Every line ends in LF, and what does not decode is UNDECODED."""
        pieces = decode_chunks(chunks_of(self.stream), self.encoding, MARKED)
        return io.TextIOWrapper(
            stream_of(piece.encode(errors="surrogatepass") for piece in pieces), "utf-8", "surrogatepass"
        )

    def kept(self, limit: int) -> Text:
        """The text as it is, or its head and tail if it is over `limit` bytes."""
        data = self.head if len(self.head) < SNIFF_BYTES else self.stream.read(limit + 1)
        if len(data) <= limit:
            text = decode(data, self.encoding, MARKED)
            return Text(text.replace(UNDECODED, "\ufffd"), False, UNDECODED in text)
        start = chunks_of(io.BytesIO(data))
        del data
        return _cut(chain(start, chunks_of(self.stream) if len(self.head) == SNIFF_BYTES else ()), self.encoding, limit)


def _cut(chunks: Iterable[bytes], encoding: str | None, limit: int) -> Text:
    is_undecoded = False

    def pieces() -> Iterator[str]:
        nonlocal is_undecoded
        for piece in decode_chunks(chunks, encoding, MARKED):
            is_undecoded |= UNDECODED in piece
            # One character a byte of UTF-8. One emoji would make Python hold each copy of the text at four times that.
            yield piece if piece.isascii() else piece.replace(UNDECODED, "\ufffd").encode().decode("latin-1")

    text, was_cut = cut_stream(pieces(), limit)
    if not text.isascii():
        data = text.encode("latin-1")
        del text
        text = data.decode(errors="replace")
    return Text(text, was_cut, is_undecoded)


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


def chunks_of(stream: IO[bytes], size: int = CHUNK_BYTES) -> Iterator[bytes]:
    # read1 hands over what a damaged stream still gives before it fails.
    read = getattr(stream, "read1", stream.read)
    return iter(lambda: read(size), b"")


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
                yield Content(head, stream, layers, file.encoding)
                return
            # One layer belongs to the file, as in `.tar.gz`. More are nesting.
            file.nested(layers)
            layers += 1
            stream = stack.enter_context(_unpacked(stream, unpack, file, layers))


def _unpacked(stream: IO[bytes], unpack: Callable[[IO[bytes]], Any], file: File, layer: int) -> IO[bytes]:
    taken = given = 0

    def packed() -> Iterator[bytes]:
        nonlocal taken
        for chunk in chunks_of(stream):
            taken += len(chunk)
            yield chunk

    def chunks() -> Iterator[bytes]:
        nonlocal given
        with unpack(stream_of(packed())) as unpacked:
            for chunk in chunks_of(unpacked):
                given += len(chunk)
                file.allowance.charge((file.key, layer), given)
                file.allowance.check_ratio(given, taken)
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
