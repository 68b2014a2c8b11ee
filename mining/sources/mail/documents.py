"""Turns a mail into documents: its body, and each attached log."""

import email
import re
from collections.abc import Iterator
from dataclasses import replace
from email.message import Message

from mining.digests import digest
from mining.records import Document
from mining.sources.base import Gap
from mining.sources.mail.mbox import RawMail
from mining.sources.mail.parts import attachments_of, body_of, date_of, header
from mining.sources.mirrors import mirror_in_mail
from mining.sources.quotes import without_mail_quotes

_REPLY_MARKS = re.compile(r"(?:(?:re|aw|sv|antw|回复|答复)(?:\[\d+\])? ?[:：] ?)+", re.IGNORECASE)
_BRACKETED = re.compile(r"<([^<>\s]+)>")
_LIST_FOOTER = re.compile(r"^-{20,}\nTo unsubscribe, e-mail:.*\n(?:For additional commands.*)?\s*\Z", re.MULTILINE)


def documents_in(raw: RawMail, place: str, project: str | None, fallback_project: str) -> Iterator[Document | Gap]:
    """`place` names the mailbox in messages. With no `project`, that is the mail's list, else the fallback."""
    where = f"{place}, line {raw.line}"
    try:
        mail = email.message_from_bytes(raw.data)
        if not any(name in mail for name in ("from", "subject", "message-id")):
            raise ValueError("it has no headers")
        document = _document(mail, project, fallback_project)
        attachments = list(attachments_of(mail))
    except (ValueError, LookupError, RecursionError) as error:
        cause = "its parts are nested too deeply" if isinstance(error, RecursionError) else error
        yield Gap("bad_mail", f"{where}: this mail cannot be read: {cause}", is_error=True)
        return
    if raw.was_cut:
        document = replace(document, log_status="cut")
    yield document
    for number, (name, text) in enumerate(attachments, 1):
        if text is None:
            yield Gap("attachment_unread", f"{where}: skipped {name}, as it is not text")
        else:
            yield replace(document, external_id=f"{document.external_id} {number}/{name}", text=text)


def _document(mail: Message, project: str | None, fallback_project: str) -> Document:
    full_subject, date = header(mail, "subject"), date_of(mail)
    marks = _REPLY_MARKS.match(full_subject)
    subject = full_subject[marks.end() if marks else 0 :]
    ancestors = _BRACKETED.findall(f"{header(mail, 'references')} {header(mail, 'in-reply-to')}")
    is_reply = bool(marks or ancestors) and not subject.lower().startswith(("fwd:", "fw:"))
    body = _LIST_FOOTER.sub("", body_of(mail, is_reply=is_reply))
    own_id = header(mail, "message-id").strip("<>") or digest(header(mail, "from"), full_subject, str(date), body)
    address = _list_address(mail)
    mirror = mirror_in_mail(subject, body, is_apache="apache.org" in f"{address} {header(mail, 'from')}")
    text = mirror.text if mirror else body
    # Jira quotes the description under each comment. A build's mail chains to the last, and quotes nothing.
    has_quotes = "[jira]" in subject.lower() or (bool(marks) if mirror else is_reply)
    return Document(
        # Robots reuse a Message-ID, so it is unique only with the date and subject.
        origin=f"mail:{address}:{digest(str(date), full_subject, length=8)}",
        external_id=own_id,
        kind="report",
        project=project or address or fallback_project,
        text=without_mail_quotes(text) if has_quotes else text,
        thread_id=mirror.thread_id if mirror else f"mid:{(*ancestors, own_id)[0]}",
        url=mirror.url if mirror else _archived_at(mail),
        title=(mirror.title if mirror else subject) or None,
        created_at=date,
    )


def _list_address(mail: Message) -> str:
    found = re.search(r"mailto:([^<>?\s]+)", header(mail, "list-post"))
    return found[1].lower() if found else ""


def _archived_at(mail: Message) -> str | None:
    link = header(mail, "archived-at").strip("<>")
    return link if link.startswith(("https://", "http://")) else None
