"""One call of a Python stack, as the interpreter, IPython, rich, pytest and TensorFlow print it."""

import re
from functools import lru_cache

from mining.records import Frame

_READ_CHARS = 700
_PATH = r"(?P<file>(?:[A-Za-z]:)?[^\s:\"'()]{0,300}(?: [^\s:\"'()]{1,60}){0,2}\.(?:py[xi]?|pxi|ipynb))"
_STYLES = [
    re.compile(style)
    for style in (
        # The opening may be cut off, and a web page drops "<module>".
        r"(?:.{0,200}?File \"|\s*(?=\S+\", line))(?P<file>[^\"]{0,400})\", line (?P<line>\d{1,9})"
        r"(?:,? in ?(?P<function>.*))?",
        r"\s*File (?P<file>\S.{0,300}?):(?P<line>\d{1,9})(?:, in (?P<function>[^(]*)|$)",
        r"\s*(?P<file>Cell) In ?\[\d*\], line (?P<line>\d{1,9})(?:, in (?P<function>[^(]*))?",
        r"\s*(?P<file>Input) In \[\d*\], in (?P<function>[^(]*)",
        r"\s*(?P<file><(?:ipython-input|timed|decorator-gen|command)[^>]*>)(?: in|:\d+) ?(?P<function>[^( ]*)",
        rf"[\s│]*{_PATH}:(?P<line>\d{{1,9}}):? in(?: +(?P<function>[\w<>.]*))?[\s│]*$",
        rf"\s*{_PATH}c? in(?: (?P<function>[\w<>.]*)(?:\(.*)?)?$",
        rf"\s*{_PATH}:(?P<line>\d{{1,9}}) (?P<function>[\w<>]+)[ *]*$",
    )
]
_NAMES_AN_ERROR = re.compile(r"\s*[\w.]*(?:Error|Exception): ")
_MAYBE_FRAME = re.compile(r"\", line \d|\.py|\.pxi|\.ipynb|In ?\[|^\s*<")
# IPython and rich number the source lines that they quote.
_NUMBERED_SOURCE = re.compile(r"\s*(?:[-–—]*[>→] *)?\d+(?: |$)|\s*[│╭╰]|\s*\(\.\.\.\)|[\s^~]*$")


def frame_in(text: str) -> Frame | None:
    return _frame_in(text[:_READ_CHARS])


# This cache saves 3% of diagnosing the CuPy history.
@lru_cache(maxsize=8192)
def _frame_in(text: str) -> Frame | None:
    # An exception's message may name a place too.
    if not _MAYBE_FRAME.search(text) or _NAMES_AN_ERROR.match(text):
        return None
    for style in _STYLES:
        if found := style.match(text):
            parts = found.groupdict()
            return Frame(_function(parts["function"]), parts["file"], int(parts.get("line") or 0) or None)
    return None


def is_quoted_source(text: str) -> bool:
    return bool(_NUMBERED_SOURCE.match(text))


def _function(text: str | None) -> str:
    """The name alone: in a flattened traceback the source line follows it."""
    text = (text or "").strip()
    if text.startswith("<") and ">" in text:
        return text[: text.index(">") + 1]
    return text.partition(" ")[0] or "<module>"
