"""Writes weekly reports, and sends a week's summary once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING, Literal

from mining import dates
from mining.analytics.connection import reading_views
from mining.config import Config
from mining.digests import digest
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.lake.schema.pulls import MARKS
from mining.pipeline.publish.sending import deliver, recalled, sole_sender
from mining.progress import Progress
from mining.records import Row
from mining.reports import folder
from mining.reports.links import Explorer
from mining.warehouse import derived

if TYPE_CHECKING:
    from mining.reports.model import WeeklyReport

# Each week is a reading of the whole lake as it then stood, so a run cannot afford many.
MOST_WEEKS_CAUGHT_UP = 3
_QUIET = Progress()

# Which other weeks to write, if they are missing or out of date: none; a few of those since the first one written; all.
Others = Literal["none", "recent", "all"]


@dataclass(frozen=True)
class Exported:
    # None if the week's files were up to date, and were left as they are.
    content: "WeeklyReport | None"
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
    folder.check_folder(out)
    with reading_views(lake, config.views) as database:
        weeks = database.rows("report/weeks")
        troubles = digest(repr(database.run("report/source_troubles").fetchall()))
    monday = dates.monday_of(week or default_week(weeks))
    settings = digest(derived.version(), explorer.url or "", repr(config.views), length=8)
    stamps = {row["week"]: f"{row['stamp']} {settings}" for row in weeks}
    markers = {dates.parse_week(row["week"]): row for row in folder.published_weeks(out)}
    published = {start: marker.get("stamp") for start, marker in markers.items()}
    extra, weeks_left = other_weeks(monday, stamps, published, others)
    written = {*published, *extra, monday}
    page = out / dates.week_name(monday) / "report.html"
    is_unchanged = published.get(monday, "") == stamps.get(monday) and markers[monday].get("troubles") == troubles
    to_write = sorted(extra if only_if_changed and is_unchanged and page.exists() else [*extra, monday])
    index_stamp = digest(repr(weeks), repr(sorted(written)), settings)
    if not to_write and folder.has_index(out, index_stamp):
        return Exported(None, page, None, 0, weeks_left)
    # Their libraries take longer to load than the rest of a run with nothing new.
    from mining.reports import gathering, publishing

    def write(start: date) -> "WeeklyReport":
        with reading_views(lake, config.views, as_of=dates.parse_time(start + timedelta(weeks=1))) as database:
            content = gathering.gather(database, start)
        inputs = {"stamp": stamps.get(start, ""), "troubles": troubles}
        publishing.write_week(content, out, _previous(weeks, start, written), explorer, inputs)
        progress.advance()
        return content

    progress.begin("Writing the report" if not extra else "Writing reports", len(to_write))
    # The earliest first, so that a run that is stopped leaves no link to a week that it did not get to.
    content = {start: write(start) for start in to_write}.get(monday)
    publishing.write_index(out, weeks, index_stamp)
    variable = config.report.webhook_env
    was_sent = _send_once(lake, content, variable, config) if content and send and variable else None
    return Exported(content, page, was_sent, len(to_write), weeks_left)


def default_week(weeks: list[Row]) -> date:
    """The last whole one, else the last that has begun, else any."""
    today = dates.now().date()
    chosen = min(weeks, key=lambda row: (row["is_partial"], row["week"] > today), default=None)
    return chosen["week"] if chosen else dates.parse_week("last")


def other_weeks(
    monday: date, stamps: Mapping[date, str], published: Mapping[date, str | None], others: Others
) -> tuple[list[date], int]:
    """Those to write besides that Monday's, and how many are then still missing or out of date."""
    due = [each for each in stamps if each != monday and published.get(each) != stamps[each]]
    due = sorted(each for each in due if each < monday or each in published)
    recent = [each for each in due if each >= min(published, default=monday)][-MOST_WEEKS_CAUGHT_UP:]
    chosen = {"none": [], "recent": recent, "all": due}[others]
    return chosen, len(due) - len(chosen)


def _previous(weeks: Sequence[Row], monday: date, written: set[date]) -> folder.Previous | None:
    earlier = max((row["week"] for row in weeks if row["week"] < monday), default=None)
    return folder.Previous(dates.week_name(earlier), earlier in written) if earlier else None


def _send_once(lake: Lake, content: "WeeklyReport", variable: str, config: Config) -> bool:
    from mining.reports import messages
    from mining.reports.webhook import Webhook

    marks, name = lake[MARKS], f"summary of {content.name}"
    webhook = Webhook.in_variable(variable, "the report is written, but its summary", config.report.webhook_type)
    with sole_sender(marks, f"the {name}"):
        if recalled(marks, name) == "sent":
            return False
        text = messages.weekly_summary(content, Explorer(config.serve.url), webhook.chat)
        deliver(marks, webhook, text, f"the {name}", mark=name, value="sent")
    return True
