"""`failmine pull`."""

from datetime import datetime
from typing import TYPE_CHECKING

import click

from mining.cli.options import MOMENT, Command, lake_options
from mining.cli.output import say, warn
from mining.cli.progress import shown_progress
from mining.errors import UsageError
from mining.text.figures import counted

if TYPE_CHECKING:
    from mining.config import Config
    from mining.pipeline.pull.sources import PullSummary


def backfill_options(command: Command) -> Command:
    """Adds --since and --until."""
    since = click.option("--since", type=MOMENT, help="Pull the past from this time, such as 2026-01-31 or 7d.")
    until = click.option("--until", type=MOMENT, help="Pull the past up to this time.")
    return since(until(command))


@click.command()
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@backfill_options
@click.option("--check", is_flag=True, help="Only try each source's address, token and quota. Stores nothing.")
@lake_options
def pull(
    config: "Config", targets: tuple[str, ...], since: datetime | None, until: datetime | None, check: bool
) -> int:
    """Fetch what is new into the lake.

    A target is a file, folder, archive, service URL or the name of a configured source. With none, every configured
    source is pulled. --since and --until do not change where the next ordinary pull begins.

    \b
    failmine pull path/to/logs
    failmine pull https://github.com/OWNER/REPO --since 30d
    failmine pull --check
    """
    if check:
        if since or until:
            raise UsageError("--check pulls nothing, so it takes neither --since nor --until")
        return _check(config, targets)
    from mining.pipeline.pull import sources as pipeline

    with shown_progress() as progress:
        summary = pipeline.pull(config, targets, since=since, until=until, progress=progress)
    print_pull_summary(summary)
    if any(source.is_tracker and source.stored for source in summary.sources):
        from mining.pipeline.curate.tickets import link_tickets

        link_tickets(config)
    return 0 if summary.ok else 1


def _check(config: "Config", targets: tuple[str, ...]) -> int:
    from mining.pipeline.pull.check import check_sources

    failed = []
    with shown_progress() as progress:
        for name, checks in check_sources(config, targets, progress):
            say("\n".join([name, *(f"  {check.result:<8} {check.subject}: {check.detail}" for check in checks)]))
            failed += [name] if any(check.result == "failed" for check in checks) else []
    if failed:
        warn(f"failmine: a pull would fail for {', '.join(failed)}")
    return 1 if failed else 0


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
