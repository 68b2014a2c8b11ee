"""`failmine pull`."""

from datetime import datetime
from typing import TYPE_CHECKING

import click

from mining.cli.options import MOMENT, Command, lake_options
from mining.cli.output import warn
from mining.cli.progress import shown_progress
from mining.text.figures import counted

if TYPE_CHECKING:
    from mining.config import Config
    from mining.pipeline.pull.sources import PullSummary


def backfill_options(command: Command) -> Command:
    """Adds --since and --until."""
    since = click.option("--since", type=MOMENT, help="Backfill from here, such as 2026-01-31 or 7d. No cursor moves.")
    until = click.option("--until", type=MOMENT, help="Backfill up to here, excluded. No cursor moves.")
    return since(until(command))


@click.command()
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@backfill_options
@lake_options
def pull(config: "Config", targets: tuple[str, ...], since: datetime | None, until: datetime | None) -> int:
    """Fetch what is new into the lake.

    A target is a file, folder, archive, service URL or the name of a configured source. With none, every configured
    source is pulled.

    \b
    failmine pull path/to/logs
    failmine pull https://github.com/OWNER/REPO --since 30d
    """
    from mining.pipeline.pull import sources as pipeline

    with shown_progress() as progress:
        summary = pipeline.pull(config, targets, since=since, until=until, progress=progress)
    print_pull_summary(summary)
    if any(source.is_tracker and source.stored for source in summary.sources):
        from mining.pipeline.curate.tickets import link_tickets

        link_tickets(config)
    return 0 if summary.ok else 1


def print_pull_summary(summary: "PullSummary") -> None:
    """A line for each source, then the errors, on standard error."""
    for source in summary.sources:
        gaps = ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in sorted(source.gaps.items()))
        counts = f"{counted(source.seen, 'document')}, {source.stored:,} new or changed"
        warn(f"Pulled {source.source}: {counts}" + (f" (gaps: {gaps})" if gaps else ""))
    for source in summary.sources:
        if source.outcome != "done":
            is_fine = source.ok or summary.ok
            warn(f"{'' if is_fine else 'failmine: '}{source.source} {source.outcome}: {source.error}")
