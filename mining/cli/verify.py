"""`failmine verify`"""

from functools import partial
from typing import TYPE_CHECKING

import click

from mining.cli.options import lake_options
from mining.cli.output import say
from mining.cli.progress import shown_progress

if TYPE_CHECKING:
    from mining.config import Config


@click.command()
@click.option("--quick", is_flag=True, help="Check only the sizes of files, not their checksums.")
@click.option("--repair", "repairs", is_flag=True, help="First remove the missing or damaged files from the lake.")
@partial(lake_options, upgrades=False)
def verify(config: "Config", quick: bool, repairs: bool) -> int:
    """Check the lake for missing or damaged files, and say what to do.

    \b
    failmine verify --lake ./lake
    """
    from mining.pipeline.upkeep.verify import repair, verify

    for step in repair(config) if repairs else ():
        say(step)
    with shown_progress() as progress:
        problems = verify(config, deep=not quick, progress=progress)
    for problem in problems:
        say(str(problem))
    if not problems:
        say(f"The lake at {config.location} is sound.")
    return 1 if problems else 0
