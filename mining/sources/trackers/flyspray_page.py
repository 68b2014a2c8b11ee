"""Reads a Flyspray task's page, live or saved, in the layouts of 0.9.9 and 1.0."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from urllib.parse import urljoin

from mining import dates
from mining.records import Document
from mining.sources.html_text import Element, text_in, words_in
from mining.sources.threads import site_of, thread_of

_HEADING = re.compile(r"FS#(\d+)\s*[-:—]\s*(.*)")
_DATE = re.compile(
    r"(?:\d{1,2}\.? [^\W\d]{3,},? \d{4}|[^\W\d]{3,} \d{1,2},? \d{4}|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})"
    r"(?:,? \d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?(?: ?(?:GMT|UTC)(?:[+-]\d\d?(?::\d\d)?)?)?)?"
)
_TASK_LINK = re.compile(r"(https?://.*?)/(?:task/\d+|(?:index\.php)?\?(?:.*&)?task_id=\d+)")
_OTHER_TASK = re.compile(r"(?:FS ?#|bug ?#?|/task/)(\d+)", re.IGNORECASE)
_MOVED_TO = re.compile(r"https?://\S+?/issues/\d+")
_LABEL_FIELDS = ("tasktype", "category", "severity", "os")
_COMMENT_TEXTS = "//div[contains(@class, 'commenttext')]"
# In 0.9.9 the anchor and date are in an `em` before the comment, and in 1.0 in a container around it.
_COMMENT_FRAME = "ancestor::div[contains(@class, 'comment_container')][1] | parent::div/preceding-sibling::em[1]"


@dataclass(frozen=True)
class Comment:
    anchor: str
    text: str
    created_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class Task:
    number: int
    title: str
    text: str
    created_at: datetime | None
    project_id: str | None
    labels: tuple[str, ...]
    is_closed: bool
    resolution: str | None
    closing_comment: str
    comments: tuple[Comment, ...]

    def documents(self, base_url: str, project: str) -> Iterator[Document]:
        url = f"{base_url}/task/{self.number}"
        moved = _MOVED_TO.search(self.closing_comment) if self.resolution != "duplicate" else None
        is_moved = moved is not None and "move" in (self.resolution or "")
        description = Document(
            origin=f"flyspray:{site_of(base_url)}",
            external_id=str(self.number),
            kind="report",
            project=project,
            text=self.text,
            # A moved task is not fixed: it goes on as that issue, with the same text.
            thread_id=thread_of(moved[0] if moved and is_moved else url),
            url=url,
            title=self.title,
            created_at=self.created_at,
            labels=self.labels,
            state="closed" if self.is_closed else "open",
            resolution=self.resolution,
            duplicate_of=moved[0] if moved and is_moved else self._original(base_url),
        )
        yield description
        for comment in self.comments:
            yield replace(
                description,
                external_id=f"{self.number}#{comment.anchor}",
                text=comment.text,
                url=f"{url}#{comment.anchor}",
                created_at=comment.created_at or self.created_at,
            )

    def _original(self, base_url: str) -> str | None:
        other = _OTHER_TASK.search(self.closing_comment) if self.resolution == "duplicate" else None
        return f"{base_url}/task/{other[1]}" if other else None


def task_in(page: Element) -> Task | None:
    """None for any other page: a missing task redirects to the front page, and a private one is an error with 200."""
    details = page.xpath("//*[@id='taskdetailstext']")
    headings = (_HEADING.search(words_in(found)) for found in page.xpath("//h2[contains(@class, 'summary')]"))
    heading = next(filter(None, headings), None)
    if not details or heading is None:
        return None
    fineprint, closing = page.xpath("//*[@id='fineprint']"), page.xpath("//*[@id='taskclosed']")
    projects = re.findall(r"(?:project=|/proj)(\d+)", " ".join(page.xpath("//*[@id='fineprint']//a/@href")))
    resolution, closing_comment = _closing(closing[0]) if closing else ("", "")
    return Task(
        number=int(heading[1]),
        title=heading[2],
        text=_post_text(details[0]),
        created_at=_date_in(fineprint[0]) if fineprint else None,
        project_id=projects[0] if projects else None,
        labels=_labels(page),
        is_closed=bool(closing),
        resolution=resolution.lower() or None,
        closing_comment=closing_comment,
        comments=tuple(_comment(text, number) for number, text in enumerate(page.xpath(_COMMENT_TEXTS), 1)),
    )


def base_url_in(page: Element, own_url: str | None) -> str | None:
    """The tracker's address, for a saved page: from its own URL, else from its links to its own parts."""
    links = page.xpath("//a[starts-with(@name, 'comment') or @class='commentlink']/@href | //form/@action")
    for link in filter(None, (own_url, *links)):
        if found := _TASK_LINK.match(link):
            return found[1]
    feeds = [link for link in page.xpath("//link/@href") if re.match(r"https?://.*/(?:feed\.php|themes/)", link)]
    return urljoin(re.split(r"feed\.php|themes/", feeds[0])[0], ".").rstrip("/") if feeds else None


def _labels(page: Element) -> tuple[str, ...]:
    cells = [cell for name in _LABEL_FIELDS for cell in page.xpath("//td[@headers=$name]", name=name)]
    named = "//li[span[@class='label'][.='Task Type' or .='Category' or .='Severity' or .='Operating System']]"
    cells = cells or page.xpath(f"{named}/*[contains(@class, 'value')]")
    return tuple(label for label in map(words_in, cells) if label not in ("", "All"))


def _closing(block: Element) -> tuple[str, str]:
    headings = block.xpath("strong")
    resolution = " ".join((headings[0].tail or "").split()) if headings else ""
    if len(headings) < 2:
        return resolution, ""
    # The comment is wrapped at 40 characters after it has become HTML: inside URLs, and inside tags too.
    pieces = headings[1].xpath("following-sibling::*/@href | following-sibling::node()/descendant-or-self::text()")
    return resolution, " ".join(re.sub(r"\r?\n", "", piece) for piece in ("".join(pieces), *pieces)).strip()


def _comment(text: Element, number: int) -> Comment:
    frames = text.xpath(_COMMENT_FRAME)
    names = frames[0].xpath("descendant-or-self::*/@id | descendant::a/@name") if frames else []
    anchor = next((name for name in names if re.fullmatch(r"comment\d+", name)), f"comment-{number}")
    body = _post_text(text)
    text.clear()
    return Comment(anchor, body, _date_in(frames[0]) if frames else None)


def _post_text(element: Element) -> str:
    if element.xpath("descendant::*[self::p or self::pre or self::div or self::li]"):
        return text_in(element)
    # With no markup plugin each line end gets a `<br />`, and indents survive only in the page's source.
    for line_break in element.iter("br"):
        line_break.tail = "\n" + re.sub(r"\A\r?\n", "", line_break.tail or "")
    return str(element.text_content()).replace("\xa0", " ").replace("\r\n", "\n").strip()


def _date_in(element: Element) -> datetime | None:
    """Version 1.0 shows the day, and keeps the time in a tooltip."""
    for text in (*element.xpath("descendant::span/@title"), " ".join(" ".join(element.itertext()).split())):
        for found in _DATE.finditer(text):
            try:
                return dates.parse_time(found[0])
            except ValueError:
                continue
    return None
