"""`failmine report`."""

from datetime import date
from typing import TYPE_CHECKING

import click

from mining.cli.options import WEEK, lake_options
from mining.cli.output import say, warn
from mining.cli.progress import shown_progress
from mining.errors import UsageError

if TYPE_CHECKING:
    from mining.config import Config


@click.command()
@click.option("--week", type=WEEK, help="2026-W07, a date in it, last or this [default: last whole week with data].")
@click.option("--out", metavar="DIR_OR_S3_URL", help="Where to write [default: [report] out, or reports/ in the lake].")
@click.option("--send", is_flag=True, help="Also post the summary to the webhook, unless this week's has been sent.")
@lake_options
def report(config: "Config", week: date | None, out: str | None, send: bool) -> None:
    """Write the weekly report: HTML, Markdown, CSV, JSON and xlsx.

    \b
    failmine report --week last --out reports
    """
    from mining.lake.location import Location
    from mining.pipeline.report import report
    from mining.reports import wording

    if send and not config.report.webhook_env:
        raise UsageError("--send needs `webhook_env` under [report]: the name of the variable that holds the URL")
    with shown_progress() as progress:
        progress.begin("Writing the report")
        exported = report(config, week, out=None if out is None else Location.parse(out), send=send)
    for line in (*wording.summary(exported.content), *wording.cautions(exported.content)):
        warn(line)
    if exported.was_sent is not None:
        warn("Sent the summary." if exported.was_sent else f"The summary of {exported.content.name} was sent before.")
    say(str(exported.page))
