"""`failmine redact`"""

from typing import TYPE_CHECKING

import click

from mining.cli.options import lake_options
from mining.cli.output import say
from mining.cli.progress import shown_progress
from mining.text.figures import counted

if TYPE_CHECKING:
    from mining.config import Config


@click.command()
@lake_options
def redact(config: "Config") -> None:
    """Remove secrets that an earlier version let into the lake and its reports.

    The files that held them are deleted at once, so run it while nothing else uses the lake. Family ids and
    corrections stay.

    \b
    failmine redact --lake ./lake
    """
    from mining.pipeline.upkeep.redact import redact_lake

    with shown_progress() as progress:
        done = redact_lake(config, progress=progress)
    say(
        f"{counted(done.texts, 'text')} and {counted(done.other_rows, 'other row')} redacted, "
        f"{counted(done.files_deleted, 'old file')} deleted, {counted(done.reports, 'report')} written again."
    )
    if done.texts or done.other_rows:
        say("Revoke those secrets: exports, backups and the original logs still hold them.")
