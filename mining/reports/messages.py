"""The two chat messages: the morning alert and the weekly summary."""

from collections.abc import Iterator

from mining.analytics.connection import Row
from mining.analytics.queue import Problem
from mining.present import phrases
from mining.reports import wording
from mining.reports.alert import Alert
from mining.reports.chats import SLACK, Chat
from mining.reports.links import Explorer
from mining.reports.model import WeeklyReport
from mining.reports.webhook import chat_link, chat_text
from mining.text.figures import counted, joined, minute

_HEADINGS = {"new": "New on the trunk", "returned": "Returned", "broken": "Newly broken on the trunk"}
_NAME_CHARS = 60
_LINE_CHARS = 400
_LINK_CHARS = 300
_IDS_NAMED = 4
# More than any message has room for.
_MOST_ITEMS = 65


def weekly_summary(report: WeeklyReport, explorer: Explorer, chat: Chat = SLACK) -> str:
    subject = wording.subject(report) or "the lake"
    lines = [_line(f"{wording.heading(report)} in {subject}, {report.name} ({wording.period(report)})")]
    lines += [f"• {_line(line)}" for line in (*wording.summary(report), *wording.cautions(report))]
    for number, action in enumerate(report.actions, 1):
        link = _link(action.family_id and explorer.family(action.family_id))
        lines.append(joined(f"{number}. {_line(wording.action_line(action))}", link, between=" "))
    lines.append(_link(explorer.page(f"reports/{report.name}/report.html")))
    while not chat.fits(text := joined(*lines, between="\n")):
        lines.remove(max(lines, key=len))
    return text


def morning_alert(alert: Alert, explorer: Explorer, chat: Chat = SLACK) -> str:
    """What does not fit is counted. The longest section gives way first."""
    sections = {
        **{_HEADINGS[news]: [_problem(each, explorer) for each in found] for news, found in alert.problems.items()},
        "Suspect runners": [_runner(row, explorer) for row in alert.runners],
        "Stale sources": [_source(row, explorer) for row in alert.stale_sources],
    }
    shown = {heading: items[:_MOST_ITEMS] for heading, items in sections.items() if items}
    while not chat.fits(text := "\n".join(_alert_lines(alert, sections, shown, explorer))):
        max(shown.values(), key=lambda items: sum(map(len, items))).pop()
    return text


def _alert_lines(
    alert: Alert, sections: dict[str, list[str]], shown: dict[str, list[str]], explorer: Explorer
) -> Iterator[str]:
    new, returned, broken = map(len, alert.problems.values())
    yield "failmine: " + joined(
        new and f"{new:,} new",
        returned and f"{returned:,} returned",
        broken and f"{broken:,} newly broken",
        alert.runners and counted(len(alert.runners), "suspect runner"),
        alert.stale_sources and counted(len(alert.stale_sources), "stale source"),
    )
    for heading, items in shown.items():
        yield from ("", heading, *items)
        if left := len(sections[heading]) - len(items):
            yield f"• And {left:,} more."
    if new or returned or broken or alert.runners:
        yield from ("", _link(explorer.page("")) or "More: failmine top --active, or failmine show ID")


def _problem(problem: Problem, explorer: Explorer) -> str:
    row, others = problem.rows[0], [other["family_id"] for other in problem.rows[1:]]
    size = f"{counted(row['failed_jobs'], 'trunk job')} on {phrases.platforms(row['backends'])}"
    more = len(others) > _IDS_NAMED and f"{len(others) - _IDS_NAMED:,} more"
    facts = joined(
        f"{joined(_name(row['project']), size, between=': ')} since {minute(row['began_at'])} UTC.",
        row["news"] == "returned" and phrases.state(row),
        row["news"] == "broken" and f"It failed the last {row['commits']:,} commits in a row.",
        problem.outbreak and f"{phrases.outbreak(problem.outbreak)} With {joined(*others[:_IDS_NAMED], more)}.",
        between=" ",
    )
    return _family_item(row, facts, explorer)


def _runner(row: Row, explorer: Explorer) -> str:
    return _family_item(row, phrases.suspect_runner(row | {"runner": _name(row["runner"])}), explorer)


def _family_item(row: Row, facts: str, explorer: Explorer) -> str:
    ticket = next(iter(row["tickets"]), None)
    return _item(
        _line(f"{row['family_id']} {phrases.shortened(row['title'])}"),
        _line(facts),
        joined(
            _line(phrases.owner(_name(row["owner"]))),
            _link(explorer.family(row["family_id"]) or row["url"]),
            ticket and f"Ticket: {_link(ticket) or _line(_name(ticket))}",
            between=" ",
        ),
    )


def _source(row: Row, explorer: Explorer) -> str:
    return _item(
        _line(f"{_name(row['source'])} has been pulled only up to {minute(row['stored_through'])} UTC."),
        row["error"] and _line(f"Its last pull {row['outcome']}: {row['error']}"),
        _link(explorer.page("sources")) or "See failmine status",
    )


def _item(*lines: str) -> str:
    return "• " + joined(*lines, between="\n   ")


def _name(name: str | None) -> str:
    return phrases.shortened(name or "", _NAME_CHARS)


def _line(text: str) -> str:
    return chat_text(phrases.shortened(text, _LINE_CHARS))


def _link(url: str | None) -> str:
    link = chat_link(url)
    return link if len(link) <= _LINK_CHARS else ""
