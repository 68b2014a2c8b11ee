"""`failmine report`."""

from datetime import date
from typing import TYPE_CHECKING

import click

from mining.cli.options import WEEK, lake_options
from mining.cli.output import say, warn
from mining.cli.progress import shown_progress
from mining.errors import UsageError
from mining.text.figures import counted

if TYPE_CHECKING:
    from mining.config import Config
    from mining.pipeline.publish.report import Others


@click.command()
@click.option("--week", type=WEEK, help="2026-W07, a date in it, last or this [default: last whole week with data].")
@click.option("--all", "is_all", is_flag=True, help="Also write every earlier week that is missing or out of date.")
@click.option("--out", metavar="DIR_OR_S3_URL", help="Where to write [default: [report] out, or reports/ in the lake].")
@click.option("--send", is_flag=True, help="Also post the summary to the webhook, unless this week's has been sent.")
@lake_options
def report(config: "Config", week: date | None, is_all: bool, out: str | None, send: bool) -> None:
    """Write the weekly report: HTML, Markdown, CSV, JSON and xlsx.

    \b
    failmine report --week last --out reports
    failmine report --all
    """
    from mining.lake.location import Location
    from mining.pipeline.publish.report import report
    from mining.reports import wording

    if send and not config.report.webhook_env:
        raise UsageError("--send needs `webhook_env` under [report]: the name of the variable that holds the URL")
    folder = None if out is None else Location.parse(out)
    with shown_progress() as progress:
        exported = report(config, week, out=folder, send=send, others="all" if is_all else "none", progress=progress)
    content = exported.content
    assert content
    for line in (*wording.summary(content), *wording.cautions(content)):
        warn(line)
    for action in content.actions:
        warn(f"To do: {wording.action_line(action)}")
    if is_all:
        warn(f"Wrote {counted(exported.weeks_written, 'week')}.")
    if exported.was_sent is not None:
        warn("Sent the summary." if exported.was_sent else f"The summary of {content.name} was sent before.")
    say(str(exported.page))


def report_and_tell(config: "Config", others: "Others" = "recent") -> None:
    """For the end of a run."""
    from mining.pipeline.publish.report import report

    with shown_progress() as progress:
        exported = report(config, others=others, only_if_changed=True, progress=progress)
    if exported.weeks_left:
        warn(f"Missing or out of date: {counted(exported.weeks_left, 'other week')}. Run `failmine report --all`.")
    say(f"\nReport: {exported.page}")
