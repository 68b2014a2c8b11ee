"""Writes weekly reports, and sends a week's summary once."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from mining import dates
from mining.analytics.connection import Row, reading_views
from mining.config import Config
from mining.digests import digest
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.lake.schema.pulls import MARKS
from mining.pipeline.publish.sending import deliver, recalled, remember, sole_sender
from mining.progress import Progress
from mining.reports import gathering, messages, publishing
from mining.reports.links import Explorer
from mining.reports.model import WeeklyReport
from mining.reports.pages import Previous
from mining.reports.webhook import Webhook
from mining.warehouse import derived

# Each week is a reading of the whole lake as it then stood, so a run cannot afford many.
MOST_WEEKS_CAUGHT_UP = 3
_QUIET = Progress()

# Which other weeks to write, if they are missing or out of date: none; a few of those since the first one written; all.
Others = Literal["none", "recent", "all"]


@dataclass(frozen=True)
class Exported:
    # None if the week's files were up to date, and were left as they are.
    content: WeeklyReport | None
    page: Location
    # None if no sending was asked for or set up; False if this week's summary had been sent before.
    was_sent: bool | None = None
    weeks_written: int = 1
    # Other weeks that are still missing or out of date.
    weeks_left: int = 0


def report(
    config: Config,
    week: date | None = None,
    *,
    out: Location | None = None,
    send: bool = False,
    others: Others = "none",
    only_if_changed: bool = False,
    progress: Progress = _QUIET,
) -> Exported:
    """`week` is any day of it; None is the last whole week with data. `send` does nothing without a webhook."""
    lake, out, explorer = Lake.open(config.location), out or config.reports_location, Explorer(config.serve.url)
    publishing.check_folder(out)
    with reading_views(lake, config.trunk_branches) as database:
        weeks = database.rows("report/weeks")
        troubles = digest(repr(database.run("report/source_troubles").fetchall()))
    monday = dates.monday_of(week or gathering.default_week(weeks))
    settings = digest(derived.version(), explorer.url or "", *config.trunk_branches, length=8)
    stamps = {row["week"]: f"{row['stamp']} {settings}" for row in weeks}
    markers = {dates.parse_week(row["week"]): row for row in publishing.published_weeks(out)}
    published = {start: marker.get("stamp") for start, marker in markers.items()}
    due = [each for each in stamps if each != monday and published.get(each) != stamps[each]]
    due = [each for each in due if each < monday or each in published]
    extra = {"none": [], "recent": _recent(due, min(published, default=monday)), "all": due}[others]
    written = {*published, *extra, monday}
    page = out / dates.week_name(monday) / "report.html"
    is_unchanged = published.get(monday, "") == stamps.get(monday) and markers[monday].get("troubles") == troubles
    to_write = sorted(extra if only_if_changed and is_unchanged and page.exists() else [*extra, monday])

    def write(start: date) -> WeeklyReport:
        with reading_views(lake, config.trunk_branches, as_of=dates.parse_time(start + timedelta(weeks=1))) as database:
            content = gathering.gather(database, start)
        inputs = {"stamp": stamps.get(start, ""), "troubles": troubles}
        publishing.write_week(content, out, _previous(weeks, start, written), explorer, inputs)
        progress.advance()
        return content

    progress.begin("Writing the report" if not extra else "Writing reports", len(to_write))
    # The earliest first, so that a run that is stopped leaves no link to a week that it did not get to.
    content = {start: write(start) for start in to_write}.get(monday)
    publishing.write_index(out, weeks)
    variable = config.report.webhook_env
    was_sent = _send_once(lake, content, variable, config) if content and send and variable else None
    return Exported(content, page, was_sent, len(to_write), len(due) - len(extra))


def _recent(due: Sequence[date], first_written: date) -> list[date]:
    return sorted(each for each in due if each >= first_written)[-MOST_WEEKS_CAUGHT_UP:]


def _previous(weeks: Sequence[Row], monday: date, written: set[date]) -> Previous | None:
    earlier = max((row["week"] for row in weeks if row["week"] < monday), default=None)
    return Previous(dates.week_name(earlier), earlier in written) if earlier else None


def _send_once(lake: Lake, content: WeeklyReport, variable: str, config: Config) -> bool:
    marks, name = lake[MARKS], f"summary of {content.name}"
    webhook = Webhook.in_variable(variable, "the report is written, but its summary", config.report.webhook_type)
    with sole_sender(marks, f"the {name}"):
        if recalled(marks, name) == "sent":
            return False
        text = messages.weekly_summary(content, Explorer(config.serve.url), webhook.chat)
        deliver(marks, webhook, text, f"the {name}", record=lambda: remember(marks, name, "sent"))
    return True
