"""The two chat messages: the morning alert and the weekly summary."""

from collections.abc import Iterator
from operator import itemgetter

from mining.analytics.jobs import Break, breaks_of
from mining.analytics.queue import QueueEntry
from mining.present import health, phrases
from mining.records import Row
from mining.reports import wording
from mining.reports.alert import Alert
from mining.reports.alert_jobs import BROKEN_RUNS
from mining.reports.chats import SLACK, Chat
from mining.reports.links import Explorer
from mining.reports.model import WeeklyReport
from mining.reports.webhook import chat_link, chat_text
from mining.text.figures import counted, joined, minute

_HEADINGS = {"new": "New families", "returned": "Returned", "broken": "Known families that now fail every commit"}
_NAME_CHARS = 60
_LINE_CHARS = 400
_LINK_CHARS = 300
_IDS_NAMED = 4
_MUCH = 0.25
# "Stayed red" would read as all the jobs that did.
_LASTED = f"reached {BROKEN_RUNS} red runs in a row"
# More than any message has room for.
_MOST_ITEMS = 100
_SHORTENED = "This message is shortened. All of it: failmine alert --sent"
_AFTER_LOST_ONE = "An earlier alert may not have arrived. It and this one in full: failmine alert --sent"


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


def morning_alert(alert: Alert, explorer: Explorer, chat: Chat = SLACK, *, follows_lost_one: bool = False) -> str:
    """One message. Where room is short, the last items get one line each, and only then are some just counted."""
    sections = _sections(alert, explorer)
    shown = {heading: items[:_MOST_ITEMS] for heading, items in sections.items()}

    def text() -> str:
        note = _AFTER_LOST_ONE if follows_lost_one else _SHORTENED * (shown != sections)
        return joined("\n".join(_alert_lines(alert, sections, shown, explorer)), note, between="\n")

    while not chat.fits(text()):
        long = [(at, items) for items in shown.values() for at, item in enumerate(items) if at and "\n" in item]
        if long:
            at, items = max(long, key=itemgetter(0))
            items[at] = items[at].partition("\n")[0]
        else:
            max(shown.values(), key=lambda items: sum(map(len, items))).pop()
    return text()


def whole_alert(alert: Alert, explorer: Explorer) -> str:
    sections = _sections(alert, explorer)
    return "\n".join(_alert_lines(alert, sections, sections, explorer))


def _sections(alert: Alert, explorer: Explorer) -> dict[str, list[str]]:
    """Each item's first line must name it."""
    jobs = alert.jobs
    earlier = (
        jobs.staying_red and health.staying_red(jobs.staying_red, _LASTED),
        jobs.recovered and health.recovered(jobs.recovered),
        jobs.stopped and health.stopped(jobs.stopped),
    )
    sections = {
        "Turned red": [_break(*each, explorer) for each in zip(jobs.breaks, alert.born, strict=True)],
        "New or renamed jobs": list(map(_from_the_start, breaks_of(jobs.red_from_the_start))),
        **{_HEADINGS[news]: [_problem(each, explorer) for each in found] for news, found in alert.problems.items()},
        "Jobs that were red before": [_item(_line(said)) for said in earlier if said],
        "Suspect runners": [_runner(row, explorer) for row in alert.runners],
        "Stale sources": [_source(row, explorer) for row in alert.stale_sources],
    }
    return {heading: items for heading, items in sections.items() if items}


def _alert_lines(
    alert: Alert, sections: dict[str, list[str]], shown: dict[str, list[str]], explorer: Explorer
) -> Iterator[str]:
    new, returned, broken = (sum(len(each.rows) for each in found) for found in alert.problems.values())
    new += sum(map(len, alert.born))
    turned = sum(len(each.jobs) for each in alert.jobs.breaks)
    first, lasting = alert.jobs.red_from_the_start, alert.jobs.staying_red
    recovered, stopped = alert.jobs.recovered, alert.jobs.stopped
    yield "failmine: " + joined(
        turned and f"{counted(turned, 'job')} turned red",
        first and f"{counted(len(first), 'new job')} failed",
        new and counted(new, "new family", "new families"),
        returned and f"{counted(returned, 'family', 'families')} returned",
        broken and f"{counted(broken, 'family', 'families')} newly broken",
        lasting and f"{counted(len(lasting), 'job')} {_LASTED}",
        recovered and f"{counted(len(recovered), 'job')} recovered",
        stopped and f"{counted(len(stopped), 'red job')} stopped running",
        alert.runners and counted(len(alert.runners), "suspect runner"),
        alert.stale_sources and counted(len(alert.stale_sources), "stale source"),
    )
    for heading, items in shown.items():
        yield from ("", heading, *items)
        if left := len(sections[heading]) - len(items):
            yield f"• And {left:,} more."
    if len(alert) > len(alert.stale_sources):
        more = _link(explorer.page("")) or "More: failmine jobs, failmine top --active, failmine show ID"
        yield from ("", joined(unseen(alert), more, between="\n"))


def unseen(alert: Alert) -> str:
    """Empty unless so much is unexplained that the lack of a new family means little."""
    red, unexplained = alert.unseen["red_jobs"], alert.unseen["unexplained_jobs"]
    if not unexplained or unexplained < _MUCH * red:
        return ""
    which = f"{unexplained:,}" if unexplained < red else "it" if red == 1 else "any of them"
    return (
        f"The latest day left {counted(red, 'trunk job')} red. "
        f"No cause was found for {which}, so a new error there would go unseen."
    )


def _break(found: Break, born: list[Row], explorer: Explorer) -> str:
    facts = joined(health.break_range(found), health.break_progress(found), between=" ")
    owners = dict.fromkeys(_name(row["owner"]) for row in (*found.red_jobs, *born) if row["owner"])
    return _item(
        _line(f"{_name(found.project)}: {health.break_title(found)}."),
        joined(_line(facts), _link(found.compare_url), between=" "),
        *(_born(row, explorer) for row in born[:_IDS_NAMED]),
        f"And {counted(len(born) - _IDS_NAMED, 'more new family', 'more new families')}." * (len(born) > _IDS_NAMED),
        _line(health.break_causes(found, but=[row["family_id"] for row in born])),
        _line(f"Jobs: {health.named(found.jobs)}.") if len(found.jobs) > 1 else "",
        joined(_line(phrases.owner(joined(*owners))), _link(found.jobs[0]["url"]), between=" "),
    )


def _from_the_start(found: Break) -> str:
    return _item(
        _line(f"{_name(found.project)}: {health.red_from_the_start(found.jobs)}"),
        joined(_line(health.break_causes(found)), _link(found.jobs[0]["url"]), between=" "),
    )


def _born(row: Row, explorer: Explorer) -> str:
    text = f"New: {row['family_id']} {phrases.shortened(row['title'])} ({counted(row['failed_jobs'], 'job')})"
    return joined(_line(text), _link(explorer.family(row["family_id"])), between=" ")


def _problem(problem: QueueEntry, explorer: Explorer) -> str:
    row, others = problem.rows[0], [other["family_id"] for other in problem.rows[1:]]
    size = f"{counted(row['failed_jobs'], 'trunk job')} on {phrases.platforms(row['backends'], row['accelerator'])}"
    more = len(others) > _IDS_NAMED and f"{len(others) - _IDS_NAMED:,} more"
    facts = joined(
        f"{joined(_name(row['project']), size, between=': ')} since {minute(row['began_at'])} UTC.",
        row["job_name"] and f"{'First in' if row['failed_jobs'] > 1 else 'Job:'} {health.named([row])}.",
        row["news"] == "new" and phrases.known_before(row["first_seen"], row["began_at"]),
        row["news"] == "returned" and phrases.state(row),
        row["news"] == "broken" and f"It failed the last {row['commits']:,} commits in a row.",
        problem.outbreak and f"{phrases.outbreak(problem.outbreak)} With {joined(*others[:_IDS_NAMED], more)}.",
        between=" ",
    )
    return _family_item(row, facts, explorer)


def _runner(row: Row, explorer: Explorer) -> str:
    runner = _name(row["runner"])
    return _family_item(row, phrases.suspect_runner(row | {"runner": runner}), explorer, f"{runner}: ")


def _family_item(row: Row, facts: str, explorer: Explorer, subject: str = "") -> str:
    ticket = next(iter(row["tickets"]), None)
    return _item(
        _line(f"{subject}{row['family_id']} {phrases.shortened(row['title'])}"),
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
