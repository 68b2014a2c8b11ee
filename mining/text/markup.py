"""Removes what terminals, CI services, trackers and web pages add to text. No line ever moves."""

import html
import re

import numpy as np

# An empty branch is much quicker than `?` on a group, and a coloured log has a code in every line.
_TERMINAL_CODE = re.compile(
    rb"\x1b(?:\[[0-9;?]{0,40}+[A-Za-z]"  # colour and cursor
    rb"(?:(?<=\[8m)ha:[A-Za-z0-9+/=]*+|)"  # a note that Jenkins hides
    rb"|[_\]][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"  # Buildkite's stamps, titles and links
    rb"|\([AB0]|)"
)
_SECTION_MARKER = re.compile(r"(?:travis_(?:time|fold):(?:start|end)|section_(?:start|end)):\S*")
# Colour codes whose escape byte was lost, replaced or spelled out on the way.
_BROKEN_COLOUR = re.compile(
    r"(?:\^\[|\\x1b|\\033|\\u001b|\\e|#033|[\ufffd←␛?])?\[(?:\d{1,3}(?:;\d{1,3}){0,8}m|0?K(?![\w\]]))"
)
_TAG = re.compile(
    r"</?(?:pre|code|p|b|i|em|strong|span|div|details|summary|blockquote|li|ul|tt|font)(?: [a-z-]+=[^<>]{0,200})?>"
    r"|\{(?:code|noformat|quote|panel|color)(?::[^{}]{0,80})?\}|```[a-z+-]{0,12}$|```"
)
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|nbsp|#\d{2,4}|#x[0-9a-fA-F]{2,4});")
_EMPHASIS = re.compile(r"(\s*)(?:[-*] )?(\*\*|`+|\{\{)(?=\S)")
_TYPOGRAPHY = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "\xa0": " ", "\u200b": None})
_MAYBE_COLOURED = re.compile(r"\[(?:\d+[;m]|0?K)")
_MAYBE_MARKED = re.compile(r"[<&`{*[]")


def without_control_codes(data: bytes) -> bytes:
    """A whole UTF-8 text without escape sequences, NULs, byte order marks and CRLF, which could hide a trigger."""
    if b"\x00" in data:
        data = data.replace(b"\x00", b"")
    if b"\r" in data:
        data = _with_plain_line_ends(data)
    if b"\xef" in data:
        data = data.replace(b"\xef\xbb\xbf", b"")
    return b"".join(_TERMINAL_CODE.split(data)) if b"\x1b" in data else data


def _with_plain_line_ends(data: bytes) -> bytes:
    """Four times as fast as `replace`."""
    codes = np.frombuffer(data, np.uint8)
    is_return = codes[:-1] == ord("\r")
    ends_line = np.append(is_return & (codes[1:] == ord("\n")), False)
    # A terminal adds a CR to each line end, also to a CRLF.
    ends_line[:-1] |= is_return & ends_line[1:]
    return bytes(codes[~ends_line].data)


def without_markup(text: str) -> str:
    """One line without HTML, Markdown and Jira markup, curled quotes and the remains of colour codes."""
    if not text.isascii():
        text = text.translate(_TYPOGRAPHY)
    if "travis_" in text or "section_" in text:
        text = _SECTION_MARKER.sub("", text)
    if not _MAYBE_MARKED.search(text):
        return text
    if _MAYBE_COLOURED.search(text):
        text = _BROKEN_COLOUR.sub("", text)
    text = _TAG.sub("", text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\n", " ").replace("\xa0", " "), text)
    return _without_emphasis(text)


def _without_emphasis(text: str) -> str:
    opening = _EMPHASIS.match(text)
    if opening:
        closing = "}}" if opening[2] == "{{" else opening[2]
        if opening[2] != "**" or not text.startswith("*", opening.end()):
            return opening[1] + text[opening.end() :].replace(closing, "", 1)
    return text.rstrip("`") if text.endswith("`") and text.count("`") == 1 else text
