"""`failmine status`."""

from typing import TYPE_CHECKING

import click

from mining.cli.options import format_option, lake_options
from mining.cli.output import print_rows, warn

if TYPE_CHECKING:
    from mining.config import Config


@click.command()
@format_option
@lake_options
def status(config: "Config", output_format: str) -> None:
    """Tell how fresh the lake is, what it lacks, and what to do.

    As csv, json or jsonl, it prints a row for each source.

    \b
    failmine status
    """
    from mining.analytics import health
    from mining.analytics.connection import reading_views
    from mining.cli import layout
    from mining.lake.lake import Lake
    from mining.pipeline.rules import rules_hash
    from mining.present import status as status_sections

    with reading_views(Lake.open(config.location), config.views) as database:
        found = health.health_of(database, rules_hash(config))
        unused = health.unused_rules(database, config.rules, [vars(rule) for rule in config.owners])
        columns = database.connection.table("sources").columns
    advice = status_sections.advice(found, unused, config)
    if output_format in ("table", "markdown"):
        layout.print_sections(status_sections.sections(found, config, advice), output_format)
        return
    never_pulled = [{"source": name} for name in status_sections.never_pulled(found, config)]
    print_rows(columns, ([row.get(name) for name in columns] for row in found.sources + never_pulled), output_format)
    for line in advice:
        warn(line.in_terminal)
