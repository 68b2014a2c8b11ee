"""Removes what terminals, CI services, trackers and web pages add to text. No line ever moves."""

import html
import io
import re
from collections.abc import Iterator
from functools import cache

from mining.text.scanner import Scanner

_PIECE_BYTES = 2**20
# An empty branch is much quicker than `?` on a group, and a coloured log has a code in every line.
_TERMINAL_CODE = re.compile(
    rb"\x1b(?:\[[0-9;?]{0,40}+[A-Za-z]"  # colour and cursor
    rb"(?:(?<=\[8m)ha:[A-Za-z0-9+/=]*+|)"  # a note that Jenkins hides
    rb"|[_\]][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"  # Buildkite's stamps, titles and links
    rb"|\([AB0]|[=>]|)"
)
# Colour codes whose escape byte was lost, replaced or spelled out on the way.
_BROKEN_COLOUR = re.compile(
    r"(?:\^\[|\\x1b|\\033|\\u001b|\\e|#033|\ufffd|←|␛|\?)?\[(?:\d{1,3}(?:;\d{1,3}){0,8}m|0?K(?![\w\]]))"
)
_TAG = re.compile(
    r"</?(?:pre|code|p|b|i|em|strong|span|div|details|summary|blockquote|li|ul|tt|font)(?: [a-z-]+=[^<>]{0,200})?>"
    r"|\{(?:code|noformat|quote|panel|color)(?::[^{}]{0,80})?\}|```[a-z+-]{0,12}$|```"
)
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|nbsp|#\d{2,4}|#x[0-9a-fA-F]{2,4});")
_EMPHASIS = re.compile(r"(\s*)(?:[-*] )?(\*\*|`+|\{\{)(?=\S)")
_TYPOGRAPHY = (("“", '"'), ("”", '"'), ("‘", "'"), ("’", "'"), ("\xa0", " "), ("\u200b", ""), ("\ufeff", ""))
# A bar that the next one overwrites. An error that was glued to a bar ends its line, so it is never among these.
_REDRAWN_PROGRESS = re.compile(rb"\r[^\r\n%]{1,300}+(?:(?<=\d)|(?<=\d ))%[^\r\n]{0,600}+(?<=[\]%)\ds ])(?=\r)")


def without_control_codes(data: bytes) -> bytes:
    """A whole UTF-8 text without escape sequences, NULs, CRLF, overwritten progress bars and curled quotes."""
    if b"\x00" in data:
        data = data.replace(b"\x00", b"")
    if b"\x1b" in data:
        data = b"".join(_TERMINAL_CODE.sub(b"", piece) for piece in _pieces(data))
    if b"\r" in data:
        # A terminal adds a CR to each line end, also to a CRLF.
        data = data.replace(b"\r\n", b"\n")
    if b"\r" in data:
        data = _REDRAWN_PROGRESS.sub(b"", data.replace(b"\r\n", b"\n")).replace(b"\n\r", b"\n")
    for at in () if data.isascii() else set(_typography().matches(data)[1].tolist()):
        fancy, plain = _TYPOGRAPHY[at]
        data = data.replace(fancy.encode(), plain.encode())
    return data


def _pieces(data: bytes) -> Iterator[bytes]:
    """Whole lines. For a log with a colour in each line, `sub` takes seven times the memory of what it is given."""
    stream = io.BytesIO(data)
    return iter(lambda: stream.read(_PIECE_BYTES) + stream.readline(), b"")


@cache
def _typography() -> Scanner:
    """One search for all takes a fiftieth of the time of seven replacements that find nothing."""
    return Scanner([[fancy] for fancy, _ in _TYPOGRAPHY])


def without_broken_colours(text: str) -> str:
    return _BROKEN_COLOUR.sub("", text) if "[" in text else text


def without_markup(text: str) -> str:
    """One line of a report without HTML, Markdown and Jira markup."""
    text = _TAG.sub("", text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: re.sub(r"\s", " ", html.unescape(entity[0])), text)
    return _without_emphasis(text)


def _without_emphasis(text: str) -> str:
    opening = _EMPHASIS.match(text)
    if opening:
        closing = "}}" if opening[2] == "{{" else opening[2]
        if opening[2] != "**" or not text.startswith("*", opening.end()):
            return opening[1] + text[opening.end() :].replace(closing, "", 1)
    return text.rstrip("`") if text.endswith("`") and text.count("`") == 1 else text
