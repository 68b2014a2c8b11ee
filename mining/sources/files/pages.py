"""Saved web pages."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from mining import dates
from mining.records import Document
from mining.sources.html_text import Element, parse_html, text_in
from mining.sources.mirrors import github_mirror
from mining.sources.threads import thread_of
from mining.sources.trackers.flyspray_page import Task, base_url_in, task_in
from mining.text.kinds import date_in, reads_like_log

# Browsers, SingleFile and HTTrack note the address in a comment.
_SAVED_FROM = re.compile(r"<!--\s*(?:saved from url=\(\d+\)|Page saved with SingleFile\s+url: |Mirrored from )(\S+)")
_OWN_URL = "//link[@rel='canonical']/@href | //meta[@property='og:url']/@content"
_OWN_DATE = (
    "//meta[@property='article:published_time' or @itemprop='datePublished']/@content"
    " | //time/@datetime | //relative-time/@datetime"
)


def page_documents(loose: Document, markup: str) -> Iterator[Document]:
    """`loose` is what the file would be if it were plain text."""
    page = parse_html(markup)
    url = _own_url(page, markup)
    if task := task_in(page):
        yield from _task_documents(loose, task, base_url_in(page, url))
        return
    title, written = " ".join(page.xpath("string(//title)").split()), _own_date(page)
    text = text_in(page)
    # A build's console is a job. A page that calls itself a thread is a report, whatever is pasted in it.
    is_job = not page.xpath(_OWN_URL) and not re.search(r"/issues/|/t/|/browse/", url or "") and reads_like_log(text)
    mirror = github_mirror(text)
    yield replace(
        loose,
        kind="ci_job" if is_job and not mirror else "report",
        text=text,
        thread_id=mirror.thread_id if mirror else None if is_job else thread_of(url),
        url=url,
        title=title or None,
        created_at=written or date_in(text) or loose.created_at,
    )


def _task_documents(loose: Document, task: Task, base_url: str | None) -> Iterator[Document]:
    for post in task.documents(base_url or "", loose.project):
        post = replace(post, created_at=post.created_at or loose.created_at, log_status=loose.log_status)
        if base_url is None:
            # With no address it cannot be told from another tracker's task, so it is keyed like any file.
            anchor = post.external_id.removeprefix(str(task.number))
            original = post.duplicate_of and post.duplicate_of.replace("/task/", "FS#")
            post = replace(post, origin=loose.origin, external_id=loose.external_id + anchor, url=None)
            post = replace(post, thread_id=post.thread_id or loose.document_id, duplicate_of=original)
        yield post


def _own_url(page: Element, markup: str) -> str | None:
    noted = _SAVED_FROM.findall(markup[:4000])
    urls = (*page.xpath(_OWN_URL), *(url if "://" in url else f"https://{url}" for url in noted))
    return next((str(url).strip() for url in urls if thread_of(url)), None)


def _own_date(page: Element) -> datetime | None:
    for written in page.xpath(_OWN_DATE):
        try:
            return dates.parse_time(written)
        except ValueError:
            continue
    return None
