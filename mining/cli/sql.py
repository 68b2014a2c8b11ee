"""failmine sql"""

from typing import TYPE_CHECKING

import click

from mining.cli.options import format_option, lake_options
from mining.cli.output import print_rows

if TYPE_CHECKING:
    from mining.config import Config


@click.command()
@click.argument("query")
@format_option
@lake_options
def sql(config: "Config", query: str, output_format: str) -> None:
    """Query the lake with DuckDB."""
    from mining.analytics import queries
    from mining.lake.lake import Lake

    connection = queries.open_session(Lake.open(config.location), config.trunk_branches, queries.statement_of(query))
    result = queries.run(connection, query, {})
    print_rows(result.columns, result.rows, output_format)
