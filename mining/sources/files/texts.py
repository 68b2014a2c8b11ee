"""The text of one file, for an import's `path` and for `explain` and `match`."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import IO

from mining.errors import UsageError
from mining.records import Document, Limits
from mining.sources.files.archives import is_archive, unpacked
from mining.sources.files.streams import READ_ERRORS, Allowance, Content, File, Unreadable, cause_of, opened
from mining.sources.mail.mbox import is_mail, mails_in
from mining.text.cutting import Kept, cut_stream, cut_to
from mining.text.decoding import decode, is_binary

# A parsed page takes about twenty times its size in memory.
LONGEST_PAGE_CHARS = 32 * 2**20
_PAGE_START = re.compile(r"(?is)(?>(?:\s|<\?xml[^>]*>|<!--.*?-->)*)<(?:!doctype html|html|head|body)[\s>]")
_FRAGMENT_START = re.compile(r"\s*<(?:div|p|pre|span|table|meta|title|h\d|article|section)[\s>]", re.IGNORECASE)


def read_text(path: Path, limits: Limits) -> Kept:
    """One file as plain text: unpacked, and out of its page or mail. `-` is standard input. Raises UsageError."""

    def open_raw() -> IO[bytes]:
        return sys.stdin.buffer if str(path) == "-" else path.open("rb")

    def beside(relative: str) -> File:
        raise Unreadable("there is no such file")

    allowance = Allowance(limits.archive_bytes)
    try:
        return text_of(
            File(key=str(path), modified=None, open_raw=open_raw, beside=beside, limits=limits, allowance=allowance)
        )
    except IsADirectoryError:
        raise UsageError(f"{path} is a folder; name one file, or mine them all with `failmine run {path}`") from None
    except READ_ERRORS as error:
        raise UsageError(f"cannot read {path}: {cause_of(error)}") from None


def text_of(file: File) -> Kept:
    limit = file.limits.log_bytes
    with opened(file) as content:
        if is_archive(content.head):
            return _only_member(file, content)
        if is_binary(content.head):
            raise Unreadable("it is not text")
        head = decode(content.head)
        if is_page(file, head):
            from mining.sources.html_text import html_to_text

            markup = content.kept(LONGEST_PAGE_CHARS)
            kept = cut_to(html_to_text(markup.text), limit)
            return Kept(kept.text, kept.was_cut or markup.was_cut)
        return _mail_text(content, limit) if is_mail(head) else content.kept(limit)


def is_page(file: File, head: str) -> bool:
    is_named_so = re.search(r"\.x?html?(?:\.\w+)?$", file.name, re.IGNORECASE)
    return bool(_PAGE_START.match(head) or (is_named_so and _FRAGMENT_START.match(head)))


def with_text(document: Document, kept: Kept) -> Document:
    return replace(document, text=kept.text, log_status="cut" if kept.was_cut else document.log_status)


def _only_member(file: File, content: Content) -> Kept:
    with unpacked(file, content) as archive:
        members = archive.files()
        if any(gap.is_error for gap in archive.gaps):
            raise Unreadable("this archive is damaged or cut short")
        if len(members) != 1:
            raise Unreadable(f"it is an archive of {len(members):,} files, not of one; `failmine run` reads them all")
        return text_of(members[0])


def _mail_text(content: Content, limit: int) -> Kept:
    from mining.sources.mail.documents import documents_in

    items = (item for raw in mails_in(content.stream, content.head) for item in documents_in(raw, "", None, ""))
    return cut_stream((f"{item.text}\n" for item in items if isinstance(item, Document)), limit)
