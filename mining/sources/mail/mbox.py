"""Splits an mbox into mails, holding one at a time."""

import io
import re
from collections.abc import Iterator
from itertools import groupby
from typing import IO, NamedTuple

from mining.text.cutting import cut_stream
from mining.text.decoding import encoding_in

# Parsing takes about ten times a mail's size in memory, and mail servers stop at half of this.
LONGEST_MAIL_BYTES = 64 * 2**20
_LONGEST_LINE = 2**20
_SEPARATOR = re.compile(
    r"From \S+ +(?:\w{3},? .*\d:\d\d.*|\d{4}-\d\d-\d\d.*)\n|From (?:\S+@\S+|MAILER-DAEMON|-|nobody)? *\n"
)
_ESCAPED = re.compile(r">+From\s")
_HEADERS = re.compile(r"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")
_MAIL_HEADER = re.compile(
    r"^(from|date|subject|to|message-id|received|return-path|delivered-to|mime-version):", re.IGNORECASE | re.MULTILINE
)


class RawMail(NamedTuple):
    line: int
    data: bytes
    was_cut: bool


def is_mail(head: str) -> bool:
    """Whether a file starts as an mbox or as one mail."""
    head = head.replace("\r\n", "\n").replace("\r", "\n").lstrip("\n")
    separator = _SEPARATOR.match(head)
    headers = _HEADERS.match(head, separator.end() if separator else 0)
    if separator:
        # `git format-patch` writes a commit's hash where the sender belongs.
        return not re.match(r"From [0-9a-f]{40} ", head) and bool(headers or re.search(r"\nMessage-I[Dd]:", head))
    names = {name.lower() for name in _MAIL_HEADER.findall(headers[0])} if headers else set()
    return len(names) >= 3 or {"from", "subject"} <= names or ("received" in names and len(names) >= 2)


def mails_in(stream: IO[bytes], head: bytes) -> Iterator[RawMail]:
    """A file that does not start with a `From ` line is one mail."""
    encoding = encoding_in(head)
    # Each part of a mail names its own charset, so bytes that are not UTF-8 must come through unchanged.
    text = io.TextIOWrapper(stream, encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    try:
        for line, lines in groupby(_lines(text), key=lambda numbered: numbered[0]):
            kept = cut_stream((content for _, content in lines), LONGEST_MAIL_BYTES)
            yield RawMail(line, kept.text.lstrip("\n").encode(errors="surrogateescape"), kept.was_cut)
    finally:
        if not text.closed:
            text.detach()


def _lines(text: IO[str]) -> Iterator[tuple[int, str]]:
    """Each line, with the number of the line that its mail starts at."""
    is_mbox, first_line = None, 1
    for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
        if is_mbox is None:
            line = line.removeprefix("\ufeff")
            if not line.strip():
                continue
            is_mbox = bool(_SEPARATOR.fullmatch(line))
        if is_mbox and _SEPARATOR.fullmatch(line):
            first_line = number
        elif is_mbox and _ESCAPED.match(line):
            line = line[1:]
        yield first_line, line
