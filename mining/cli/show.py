"""`failmine show`."""

import dataclasses
from typing import TYPE_CHECKING

import click

from mining.cli.options import format_option, lake_options
from mining.cli.output import print_rows, say, warn

if TYPE_CHECKING:
    from mining.config import Config


@click.command()
@click.argument("family")
@click.option("--all", "in_full", is_flag=True, help="List every test, report and signature, not only the first few.")
@click.option(
    "--ticket", "only_ticket", is_flag=True, help="Print only a ticket for it: title, body and a link to file it."
)
@format_option
@lake_options
def show(config: "Config", family: str, in_full: bool, only_ticket: bool, output_format: str) -> None:
    """Show all that is known about one family.

    An example, when it began, the platforms, jobs and tests that have it, and what is not known yet.

    FAMILY is an id from `failmine top`, or just its start.

    \b
    failmine show 3f2a
    failmine show 3f2a --ticket
    """
    from mining.analytics import details, ids
    from mining.analytics.connection import reading_views
    from mining.cli import layout
    from mining.lake.lake import Lake
    from mining.present import family_words, phrases, tickets

    with reading_views(Lake.open(config.location), config.views) as database:
        family_id = ids.resolve_family(database, family)
        found = details.read_family(database, family_id)
    if not family_id.startswith(family.strip().lower()):
        warn(f"{family} is a retired id; the family is now {family_id}")
    if found is None:
        tell = say if output_format in ("table", "markdown") else warn
        tell(phrases.no_failures_now(family_id))
    elif only_ticket:
        ticket = tickets.ticket(found)
        if output_format in ("table", "markdown"):
            say("\n\n".join(filter(None, [ticket.title, ticket.body, ticket.link])))
        else:
            print_rows(["title", "body", "link"], [dataclasses.astuple(ticket)], output_format)
    elif output_format in ("table", "markdown"):
        layout.print_sections(family_words.sections(found, in_full=in_full), output_format)
    else:
        record = (
            dataclasses.asdict(found.summary) | found.details | {"ticket": dataclasses.asdict(tickets.ticket(found))}
        )
        print_rows(list(record), [list(record.values())], output_format)
