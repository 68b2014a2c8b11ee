"""A file that no import names: mail, a saved page, a test report, a log or a note."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from mining import dates
from mining.records import Document
from mining.sources.base import Gap
from mining.sources.files.github_logs import with_job_facts
from mining.sources.files.pages import page_documents
from mining.sources.files.streams import Content, File
from mining.sources.files.texts import LONGEST_PAGE_CHARS, is_page, with_text
from mining.sources.mail.documents import documents_in
from mining.sources.mail.mbox import is_mail, mails_in
from mining.sources.mirrors import github_mirror
from mining.sources.targets import LOCAL_PROJECT
from mining.text.decoding import decode
from mining.text.kinds import date_in, reads_like_log

_JUNIT_START = re.compile(r"(?s)(?>(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*)<testsuites?[\s/>]")
_JUNIT_TIME = re.compile(r"<testsuites?\s[^>]*?timestamp=[\"']([^\"']+)")
# What a test printed can hold tags too.
_JUNIT_FAILURE = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<(failure|error)[\s/>]", re.DOTALL)
_JUNIT_END = re.compile(r"</testsuites?>|<testsuites?\b[^<>]*/>")


def loose_documents(file: File, content: Content, project: str) -> Iterator[Document | Gap]:
    head = decode(content.head)
    document = Document(origin="file", external_id=file.key, kind="report", project=project, created_at=file.modified)
    if is_mail(head):
        for raw in mails_in(content.stream, content.head):
            yield from documents_in(raw, file.key, None if project == LOCAL_PROJECT else project, project)
    elif is_page(file, head):
        markup = content.kept(LONGEST_PAGE_CHARS)
        yield from page_documents(replace(document, log_status="cut" if markup.was_cut else None), markup.text)
    else:
        document = with_text(document, content.kept(file.limits.log_bytes))
        yield _test_report(document) if _JUNIT_START.match(head) else _log_or_note(document, file)


def _log_or_note(document: Document, file: File) -> Document:
    text = document.text or ""
    document = replace(document, created_at=date_in(text) or document.created_at)
    if mirror := github_mirror(text[:4000]):
        return replace(document, thread_id=mirror.thread_id, url=mirror.url)
    return with_job_facts(replace(document, kind="ci_job"), file) if reads_like_log(text) else document


def _test_report(document: Document) -> Document:
    """JUnit XML is stored as it is, and is never given to an XML parser here."""
    text = document.text or ""
    document = replace(document, kind="ci_job")
    if written := _JUNIT_TIME.search(text[:20_000]):
        with suppress(ValueError):
            document = replace(document, created_at=dates.parse_time(written[1]))
    if any(found[1] for found in _JUNIT_FAILURE.finditer(text)):
        return replace(document, conclusion="failure")
    is_whole = document.log_status != "cut" and _JUNIT_END.search(text[-2000:])
    return replace(document, conclusion="success") if is_whole else document
