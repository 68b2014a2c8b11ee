"""The text of one file."""

from dataclasses import replace

from mining.records import Document
from mining.sources.files.streams import File, Unreadable, opened
from mining.text.cutting import Kept
from mining.text.decoding import is_binary


def text_of(file: File) -> Kept:
    with opened(file) as content:
        if is_binary(content.head):
            raise Unreadable("it is not text")
        return content.kept(file.limits.log_bytes)


def with_text(document: Document, kept: Kept) -> Document:
    return replace(document, text=kept.text, log_status="cut" if kept.was_cut else None)
