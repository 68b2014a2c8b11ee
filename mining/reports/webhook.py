"""Posts a week's summary to a Slack-style webhook. Its URL is a secret, so no message repeats it."""

import html

import requests

from mining.errors import FailmineError
from mining.reports import wording
from mining.reports.model import WeeklyReport
from mining.text.cells import terminal_text

TIMEOUT_S = 30


def post_summary(report: WeeklyReport, url: str, variable: str) -> None:
    subject = wording.subject(report) or "the lake"
    title = f"{wording.heading(report)} in {subject}, {report.name} ({wording.period(report)})"
    lines = [title, *(f"• {line}" for line in (*wording.summary(report), *wording.cautions(report)))]
    # Slack reads <!channel> and <URL|label> even with its markup off; Mattermost reads a bare @channel.
    text = html.escape("\n".join(" ".join(terminal_text(line).split()) for line in lines), quote=False)
    message = {"text": text.replace("@", "@\u200b"), "mrkdwn": False, "unfurl_links": False}
    try:
        reply = requests.post(url, json=message, timeout=TIMEOUT_S, allow_redirects=False)
    except requests.RequestException as error:
        raise FailmineError(f"the webhook in {variable} could not be reached ({type(error).__name__})") from None
    if not 200 <= reply.status_code < 300:
        raise FailmineError(f"the webhook in {variable} answered {reply.status_code}; the summary was not sent")
