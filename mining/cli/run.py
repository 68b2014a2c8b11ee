"""`failmine run`."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import click

from mining.cli.alert import alert_and_tell
from mining.cli.mine import mine_and_tell
from mining.cli.options import lake_options
from mining.cli.progress import shown_progress
from mining.cli.pull import backfill_options, print_pull_summary
from mining.cli.report import report_and_tell

if TYPE_CHECKING:
    from mining.config import Config
    from mining.pipeline.publish.report import Others

_FAMILIES_A_PLATFORM = 5


@click.command()
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@backfill_options
@lake_options
def run(config: "Config", targets: tuple[str, ...], since: datetime | None, until: datetime | None) -> int:
    """Pull, mine and report; print the top families, and send the alert if it is set up.

    A target is a file, folder, archive, service URL or the name of a configured source. With none, every configured
    source is pulled.

    \b
    failmine run path/to/logs
    failmine run https://github.com/OWNER/REPO
    """
    is_whole = run_and_tell(config, targets, since, until)
    # A backfill is no news.
    is_sent = bool(since or until) or alert_and_tell(config)
    return 0 if is_whole and is_sent else 1


def run_and_tell(
    config: "Config",
    targets: Sequence[str] = (),
    since: datetime | None = None,
    until: datetime | None = None,
    other_weeks: "Others" = "recent",
) -> bool:
    """True if nothing failed. A source that fails does not hold back the others' data."""
    from mining.cli.top_table import TopOptions, print_top
    from mining.pipeline.mine.workers import Workers
    from mining.pipeline.pull.sources import pull

    with Workers(config) as workers:
        with shown_progress() as progress:
            pulled = pull(config, targets, since=since, until=until, progress=progress, on_stored=workers.take_pending)
        print_pull_summary(pulled)
        is_all_mined = mine_and_tell(config, workers=workers)
    print_top(config, TopOptions(limit=_FAMILIES_A_PLATFORM))
    report_and_tell(config, other_weeks)
    return pulled.ok and is_all_mined
