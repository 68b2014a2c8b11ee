"""Turns bytes into text, as people's tools really save it."""

import codecs
import re

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
SNIFF_BYTES = 8192
_CONTROL_BYTES = bytes(set(range(1, 32)) - set(b"\a\b\t\n\v\f\r\x1b"))
_BINARY_STARTS = (b"\x7fELF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"%PDF-", b"PAR1", b"SQLite format 3")
_SURROGATES = re.compile("[\ud800-\udfff]")
_STRAY_BYTES = "failmine-windows-1252"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_1252)


def encoding_of(head: bytes) -> str:
    """The encoding that a file's first bytes show: by its BOM, UTF-16 by its NULs, else UTF-8."""
    for bom, encoding in _BOMS:
        if head.startswith(bom):
            return encoding
    sample = head[:SNIFF_BYTES]
    even, odd, half = sample[0::2].count(0), sample[1::2].count(0), len(sample) // 2
    if half >= 2 and max(even, odd) > 0.6 * half and min(even, odd) < 0.05 * half:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def error_handler(encoding: str) -> str:
    """The `errors` argument to decode with. Bytes that are not UTF-8 are read as Windows-1252, one by one."""
    return _STRAY_BYTES if encoding.startswith("utf-8") else "replace"


def decode(data: bytes) -> str:
    """Never fails, and keeps every line end as it is."""
    encoding = encoding_of(data)
    return data.decode(encoding, error_handler(encoding))


def is_binary(head: bytes) -> bool:
    """Whether a file's first bytes are not text. A log with stray NULs or a NUL-padded hole is still text."""
    sample = head[:SNIFF_BYTES]
    if sample.startswith(_BINARY_STARTS):
        return True
    if encoding_of(sample) != "utf-8":
        return False
    content = sample.replace(b"\0", b"")
    controls = len(content) - len(content.translate(None, _CONTROL_BYTES))
    return bool(sample) and (not content or controls > 0.05 * len(content))


def well_formed(text: str) -> str:
    """The text without lone surrogates, which JSON escapes and odd file names give and UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)
