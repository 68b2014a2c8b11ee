"""`failmine explain`."""

from pathlib import Path

import click

from mining.cli.options import config_option, format_option, lake_option
from mining.cli.output import print_rows, say
from mining.cli.progress import Notices
from mining.text.figures import counted

SHOWN_FAILURES = 10


@click.command()
@click.argument("file")
@click.option("--all", "show_all", is_flag=True, help=f"Describe every failure, not only the first {SHOWN_FAILURES}.")
@click.option("--project", help="The log's project, whose lessons apply [default: the lake's only one].")
@format_option
@lake_option
@config_option
def explain(
    file: str, show_all: bool, project: str | None, output_format: str, lake: str | None, config_file: str | None
) -> None:
    """Show the failures in one log or report, with reasons.

    FILE may be compressed; - reads standard input. No lake is needed; if there is one, what you have taught applies.

    \b
    failmine explain job.log
    gh run view --log-failed | failmine explain -
    """
    from mining.config import load_config
    from mining.diagnosis.explanation import COLUMNS, as_rows, in_words
    from mining.matching.explaining import explained

    config = load_config(config_file, lake)
    diagnosis = explained(config, Path(file), project, Notices(), needs_lake=bool(lake or project))
    if output_format != "table":
        print_rows(COLUMNS, (list(row.values()) for row in as_rows(diagnosis)), output_format)
        return
    for line in in_words(diagnosis, config.rules, None if show_all else SHOWN_FAILURES):
        say(line)
    if not show_all and (rest := len(diagnosis.failures) - SHOWN_FAILURES) > 0:
        say(f"\n{counted(rest, 'more failure')}: --all shows them.")
