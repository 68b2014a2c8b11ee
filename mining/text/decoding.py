"""Turns bytes into text: by their byte order mark, else in the encoding given, else as UTF-8. Nothing is guessed."""

import codecs
import re
from collections.abc import Iterable, Iterator

import webencodings

SNIFF_BYTES = 8192
# With `errors=MARKED`, what does not decode becomes this. Unlike U+FFFD, no valid text holds it.
UNDECODED = "\udfff"
MARKED = "failmine-marked"
codecs.register_error(MARKED, lambda error: (UNDECODED, error.end))

_BINARY_STARTS = (b"\x7fELF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"%PDF-", b"PAR1", b"SQLite format 3")
# A crash or a rotation leaves a run of NULs in a log. Spelled out, so that the search skips ahead natively.
_HOLE = re.compile("\0" * 8 + "+")
_CONTROLS = re.compile("[\0-\x06\x0e-\x1a\x1c-\x1f]")
_SURROGATES = re.compile("[\ud800-\udfff]")


def decode(data: bytes, encoding: str | None = None, errors: str = "replace") -> str:
    return str(webencodings.decode(data, _named(encoding), errors)[0])


def decode_chunks(chunks: Iterable[bytes], encoding: str | None = None, errors: str = "replace") -> Iterator[str]:
    yield from webencodings.iter_decode(chunks, _named(encoding), errors)[0]


def encoding_in(head: bytes, encoding: str | None = None) -> str:
    """Python's name for the encoding that `decode` would use."""
    return str(webencodings.decode(head[:3], _named(encoding))[1].codec_info.name)


def _named(encoding: str | None) -> webencodings.Encoding:
    codec = codecs.lookup(encoding or "utf-8")
    # Raises LookupError for a codec that gives no text, such as zlib.
    "a".encode(codec.name)
    # The web's list lacks some that consoles use, such as cp437.
    return webencodings.lookup(codec.name) or webencodings.Encoding(codec.name, codec)


def is_binary(head: bytes, encoding: str | None = None) -> bool:
    """Whether a file's first bytes are not text in that encoding."""
    sample = _HOLE.sub("", decode(head[:SNIFF_BYTES], encoding))
    is_all_hole = bool(head) and not sample and head.endswith(b"\0")
    return head.startswith(_BINARY_STARTS) or is_all_hole or len(_CONTROLS.findall(sample)) > 0.05 * len(sample)


def well_formed(text: str) -> str:
    """The text without lone surrogates, which JSON escapes and odd file names give and UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)
