"""Writes mails and mailboxes."""

import re


def mail(number, subject, body, **headers):
    usual = {
        "From": "Ann <ann@example.org>",
        "Date": "Tue, 04 Mar 2025 10:20:30 +0100",
        "List-Post": "<mailto:dev@widget.apache.org>",
        "Message-ID": f"<{number}@example.org>",
        "Subject": subject,
    }
    return "".join(f"{name}: {value}\n" for name, value in (usual | headers).items()) + f"\n{body}"


def mbox(*mails):
    escaped = (re.sub(r"(?m)^(>*From\s)", r">\1", text).removesuffix("\n") for text in mails)
    return "".join(f"From MAILER-DAEMON Thu Jan  1 00:00:00 1970\n{text}\n\n" for text in escaped)
