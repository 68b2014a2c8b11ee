"""Reads the notices in which robots repeat a GitHub post, a Jira post or a build."""

import re
import textwrap
from typing import NamedTuple

from mining.sources.threads import thread_of

_ITEM_URL = r"https?://[^\s/]+/[\w.-]+/[\w.-]+/(?:issues|pull)/\d+[\w/#-]*"
# GitBox ends its heading with `URL:`. The bridge before it began "GitHub user", and set the address apart.
_GITHUB_NOTICE = re.compile(
    rf"(?:^[> ]*\S+ [a-z ]{{3,50}}(?:issue|pull request|PR),? #\d+.*\n(?:.+\n){{0,3}}?[> ]*URL: *"
    rf"|^[> ]*Git[Hh]ub user \S+ [a-z ]{{3,60}}:[\s>]+)(?P<url>{_ITEM_URL})",
    re.MULTILINE,
)
_GITHUB_SUBJECT = re.compile(r"\[(?:GitHub|I|PR)\] ")
_GITHUB_HEADING = re.compile(
    r"\[GitHub\] (?:\[[^\]]+\] )?\S+ (?:[a-z ]*?(?:issue|pull request|PR),?(?: #\d+)?): |\[(?:I|PR)\] "
)
# What follows these is a footer, or a patch, whose lines are code and not failures.
_END_OF_POST = re.compile(
    r"^(?:-{2,} ?\n\s*)?This is an automated message from the Apache Git Service"
    r"|^This is a PR merged from a forked repository|^You can merge this pull request into a Git repository"
    r"|^---\n(?:If your project is set up for it|\s*\Z)"
    r"|^-+ ?\nThis message (?:was sent by Atlassian|is automatically gen)",
    re.MULTILINE,
)
_REVIEWED_CODE = re.compile(
    r"^ *#{10}\n.{0,50000}?^ *Review [Cc]omment:$|^ *--- Diff: .{0,50000}?--- End diff --$", re.MULTILINE | re.DOTALL
)
_JIRA_SUBJECT = re.compile(r"\[jira\] (?:\[[\w ]+\] |[\w ]+: )?\((?P<key>[A-Z][A-Z0-9_]*-\d+)\) ?", re.IGNORECASE)
_APACHE_JIRA = "https://issues.apache.org/jira"
_BUILD_SUBJECT = re.compile(r"Build failed in Jenkins|Jenkins build (?:is|became) |\[GH\] .*Workflow run")
_BUILD_URL = re.compile(r"https?://[^\s<>]+?/(?:job/[^\s<>]+?/\d+(?=[/>\s])|actions/runs/\d+)")
# A notice's heading is its first few lines.
_HEADING_CHARS = 1500


class Mirror(NamedTuple):
    """`text` is the post without what the robot added."""

    thread_id: str | None
    url: str
    title: str
    text: str


def mirror_in_mail(subject: str, body: str, *, is_apache: bool) -> Mirror | None:
    """`subject` is without its `Re:`."""
    if jira := _JIRA_SUBJECT.search(subject):
        return _jira_mirror(jira["key"], subject[jira.end() :], body, is_apache)
    if _BUILD_SUBJECT.search(subject) and (build := _BUILD_URL.search(body[:_HEADING_CHARS])):
        return Mirror(thread_of(build[0]), build[0], subject, body)
    if mirror := github_mirror(body, _github_title(subject)):
        return mirror
    item = _GITHUB_SUBJECT.search(subject) and re.search(rf"URL: *({_ITEM_URL})", body)
    return Mirror(thread_of(item[1]), item[1], _github_title(subject), _post_in(body)) if item else None


def github_mirror(text: str, title: str = "") -> Mirror | None:
    """Projects choose their own subjects, and old mails call a pull request an issue, so only the URL is trusted."""
    notice = _GITHUB_NOTICE.search(text[:_HEADING_CHARS].replace("\r\n", "\n"))
    if notice is None:
        return None
    text = text.replace("\r\n", "\n")
    post = _REVIEWED_CODE.sub(lambda code: "\n" * code[0].count("\n"), _post_in(text[notice.end() :]))
    return Mirror(thread_of(notice["url"]), notice["url"], title, text[: notice.end()] + textwrap.dedent(post))


def _github_title(subject: str) -> str:
    heading = _GITHUB_HEADING.search(subject)
    if heading is None:
        return subject
    title = subject[heading.end() :]
    return title if heading[0].startswith("[GitHub]") else re.sub(r" [\[(][\w.-]+[\])]$", "", title)


def _jira_mirror(key: str, title: str, body: str, is_apache: bool) -> Mirror | None:
    if "ASF GitHub Bot" in body[:_HEADING_CHARS] and (copied := github_mirror(body, title)):
        return copied
    link = re.search(rf"https?://[^\s<>\[\]]{{1,200}}?/browse/{key}\b", body)
    if link is None and not is_apache:
        return None
    url = link[0] if link else f"{_APACHE_JIRA}/browse/{key}"
    return Mirror(thread_of(url), url, title, _post_in(body))


def _post_in(text: str) -> str:
    end = _END_OF_POST.search(text)
    return text[: end.start()].rstrip() + "\n" if end else text
