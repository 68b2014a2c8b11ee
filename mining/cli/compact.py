"""`failmine compact`"""

from datetime import timedelta
from typing import TYPE_CHECKING

import click

from mining.cli.options import lake_options
from mining.cli.output import say
from mining.cli.progress import shown_progress
from mining.text.figures import counted

if TYPE_CHECKING:
    from mining.config import Config


@click.command()
@click.option(
    "--grace-hours",
    type=click.IntRange(0, 168),
    metavar="HOURS",
    help="Keep replaced files this long for runs that still use them [default: 48]. Use 0 only when nothing else runs.",
)
@lake_options
def compact(config: "Config", grace_hours: int | None) -> None:
    """Join small files, apply the retention of logs, and free space.

    \b
    failmine compact --lake ./lake
    """
    from mining.pipeline.building import GRACE
    from mining.pipeline.upkeep.compact import compact

    with shown_progress() as progress:
        done = compact(config, grace=GRACE if grace_hours is None else timedelta(hours=grace_hours), progress=progress)
    say(
        f"{counted(done.files_joined, 'file')} fewer to read, {counted(done.files_deleted, 'old file')} deleted, "
        f"{counted(done.logs_dropped, 'log')} past retention."
    )
