"""A ticket for a family, ready to be filed. It names the family's id, so that the next pull links the two."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from mining.analytics.details import Details, Family
from mining.analytics.summaries import FamilySummary
from mining.present import phrases
from mining.present.sections import Verbatim
from mining.text.cells import markdown_text
from mining.text.figures import day, joined

# GitHub takes titles of 256 characters, and refuses addresses of about 8,000.
_TITLE_CHARS = 200
_LINK_CHARS = 6000
_EXCERPT_CHARS = 2000
_TESTS = 5


@dataclass(frozen=True)
class Ticket:
    title: str
    # Markdown.
    body: str
    # The tracker's form for a new issue, filled in; None where no GitHub or GitLab repository is known.
    link: str | None


def ticket(family: Family, *, is_brief: bool = False) -> Ticket:
    """A brief one has only the id and the counts, which keeps its link short."""
    title, details = family.summary.title[:_TITLE_CHARS], family.details
    parts = [_opening(family.summary), *([] if is_brief else _evidence(details))]
    repository = next((row["repository_url"] for row in details["examples"]), None)
    links = (_link(repository, title, parts[:count]) for count in range(len(parts), 0, -1)) if repository else ()
    return Ticket(title, "\n\n".join(parts), next((link for link in links if len(link) <= _LINK_CHARS), None))


def _link(repository: str, title: str, parts: list[str]) -> str:
    names = ("issue[title]", "issue[description]") if repository.endswith("/-") else ("title", "body")
    return f"{repository}/issues/new?" + urlencode(
        list(zip(names, (title, "\n\n".join(parts)), strict=True)), quote_via=quote
    )


def _opening(family: FamilySummary) -> str:
    size = phrases.jobs_and_reports(family.failed_jobs, family.reports)
    seen = family.first_seen and f"from {day(family.first_seen)} to {day(family.last_seen)}"
    facts = joined(size, f"on {phrases.platforms(family.platforms)}", seen, between=" ")
    return f"failmine family {family.family_id}: {facts}."


def _evidence(details: Details) -> list[str]:
    """The most useful first, since a link may have no room for all."""
    parts = []
    for row in details["examples"]:
        parts.append(
            _fenced((row["excerpt"] or joined(row["error_type"], row["message"], between=": "))[:_EXCERPT_CHARS])
        )
        parts.append(f"Latest: {_address(row['url']) or markdown_text(row['external_id'])}")
    facts = [
        *(markdown_text(phrases.state(row, with_gap=False)) for row in details["states"][:1]),
        *(markdown_text(phrases.flakiness(row, with_gap=False)) for row in details["flakiness"][:1]),
        *(markdown_text(phrases.suspect_runner(row)) for row in details["suspect_runners"][:1]),
        *(
            joined(markdown_text(phrases.onset(row, with_gap=False)), _address(row["compare_url"]), between=" ")
            for row in details["onsets"][:1]
            if row["is_current"]
        ),
        *(markdown_text(phrases.outbreak(row)) for row in details["outbreak"][:1]),
    ]
    parts.append("\n".join(f"- {fact}" for fact in facts if fact))
    if tests := [row["test_id"] for row in details["tests"]]:
        more = [f"and {len(tests) - _TESTS:,} more"] if len(tests) > _TESTS else []
        parts.append("Tests:\n" + _fenced("\n".join([*tests[:_TESTS], *more])))
    for row in details["reproductions"]:
        if row["repro_command"]:
            where = f", in the image {markdown_text(row['image'])}" if row["image"] else ""
            parts.append(f"To reproduce{where}:\n" + _fenced(row["repro_command"]))
    return [part for part in parts if part]


def _address(url: str | None) -> str:
    return f"<{url}>" if phrases.web_url(url) else ""


def _fenced(text: str) -> str:
    return Verbatim(text).in_markdown
