"""`failmine match`."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mining.cli.layout import say_wrapped
from mining.cli.options import format_option, lake_options
from mining.cli.output import print_columns, say, warn
from mining.cli.progress import Notices
from mining.present import match_words, phrases
from mining.text.figures import counted, joined

if TYPE_CHECKING:
    from mining.config import Config

_REPORTS_SHOWN = 3
_INDENT = " " * 15


@click.command()
@click.argument("file")
@click.option("--limit", type=click.IntRange(min=1), default=3, show_default=True, help="Families for each error.")
@click.option("--project", help="The log's project, whose lessons apply [default: every project's taught causes].")
@format_option
@lake_options
def match(config: "Config", file: str, limit: int, project: str | None, output_format: str) -> None:
    """Have we seen this? Find the known families nearest to a log.

    FILE may be compressed; - reads standard input. The lake is not changed.

    \b
    failmine match job.log
    echo "CUDA driver error: 901" | failmine match -
    """
    from mining.matching.match import COLUMNS, match
    from mining.matching.pasted import pasted_document

    rows = match(config, pasted_document(Path(file), config.limits, Notices()), limit, project)
    if not rows:
        warn(match_words.NO_FAILURE)
    if output_format != "table":
        print_columns(COLUMNS, rows, output_format)
        return
    errors = groupby(rows, lambda row: (row["error_line"], row["error"], row["failures"]))
    for number, ((line, error, failures), found) in enumerate(errors):
        if number:
            say()
        say_wrapped(error + (f" ({failures:,} times)" if failures > 1 else ""), f"Line {line}: ")
        for row in found:
            _tell(row)


def _tell(row: dict[str, Any]) -> None:
    if row["verdict"] in match_words.UNMATCHED:
        say_wrapped(match_words.UNMATCHED[row["verdict"]], "  ")
        return
    say_wrapped(
        f"{row['family_id']}  {row['title']}{match_words.why(row)}",
        f"  {match_words.VERDICTS[row['verdict']]}".ljust(len(_INDENT)),
    )
    say_wrapped(match_words.spread(row), _INDENT)
    if row["owner"]:
        say_wrapped(row["owner"], f"{_INDENT}Owner: ")
    for ticket in row["tickets"]:
        say_wrapped(ticket, f"{_INDENT}Ticket: ")
    for thread in row["linked_reports"][:_REPORTS_SHOWN]:
        about = (thread["url"] or thread["external_id"], thread["title"], phrases.report_ending(thread))
        say_wrapped(joined(*about, between=" "), f"{_INDENT}Report: ")
    if (more := len(row["linked_reports"]) - _REPORTS_SHOWN) > 0:
        say(f"{_INDENT}and {counted(more, 'more report')}: failmine show {row['family_id']}")
