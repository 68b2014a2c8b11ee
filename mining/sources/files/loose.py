"""A file that no import names: mail, a saved page, a test report, a log or a note."""

from collections.abc import Iterator
from dataclasses import replace

from mining.records import Document
from mining.sources.base import Gap
from mining.sources.files.github_logs import jobs_in, with_job_facts
from mining.sources.files.junit_files import JunitFiles, as_job, is_junit
from mining.sources.files.not_logs import may_hold_error, what_else
from mining.sources.files.streams import Content, File
from mining.sources.files.texts import LONGEST_PAGE_CHARS, is_page, text_gaps, with_reports, with_text
from mining.sources.mail.mbox import is_mail, mails_in
from mining.sources.mirrors import github_mirror
from mining.sources.targets import LOCAL_PROJECT
from mining.text.kinds import date_in, reads_like_log, start_of_log


def loose_documents(
    blank: Document, file: File, content: Content, reports: JunitFiles, *, is_target: bool
) -> Iterator[Document | Gap]:
    """`blank` is the file as a report with no text. What a user names as the target is stored whatever it is."""
    head, project = content.opening, blank.project
    if is_mail(head):
        # The libraries for mail and HTML are loaded only for such files.
        from mining.sources.mail.documents import documents_in

        for raw in mails_in(content.stream, content.head):
            yield from documents_in(raw, file.key, None if project == LOCAL_PROJECT else project, project)
        return
    is_markup = is_page(file, head)
    text = content.kept(LONGEST_PAGE_CHARS if is_markup else file.limits.log_bytes)
    document = with_text(blank, text)
    if is_markup:
        from mining.sources.files.pages import page_documents

        yield from page_documents(replace(document, text=None), text.text)
    elif is_junit(head):
        yield as_job(document)
    elif what := what_else(file.name, head):
        if not (is_target or may_hold_error(file.name, text.text)):
            yield Gap("not_a_log", f"{file.key}: skipped, as it is {what}")
            return
        yield document
    elif (mirror := github_mirror(text.text[:4000])) or not reads_like_log(text.text):
        document = replace(document, created_at=date_in(text.text) or document.created_at)
        yield replace(document, thread_id=mirror.thread_id, url=mirror.url) if mirror else document
    else:
        jobs = jobs_in(replace(document, kind="ci_job"))
        for job in jobs:
            job = with_job_facts(replace(job, created_at=start_of_log(job.text or "") or job.created_at), file)
            if len(jobs) == 1 and (beside := reports.take(file)):
                text = with_reports(text, beside)
                job = with_text(job, text)
            yield job
    yield from text_gaps(file, text)
