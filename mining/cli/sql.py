"""`failmine sql`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from mining.cli.options import format_option, lake_options

if TYPE_CHECKING:
    from mining.config import Config


@click.command()
@click.argument("query", required=False)
@click.option("--list", "lists", is_flag=True, help="List the views and the named queries.")
@click.option("--param", "-p", "params", multiple=True, metavar="NAME=VALUE", help="A value for $NAME in the query.")
@click.option("--out", metavar="FILE", help="Write the rows to a .csv, .json, .jsonl, .md or .parquet file.")
@format_option
@lake_options
def sql(
    config: "Config", query: str | None, lists: bool, params: Sequence[str], out: str | None, output_format: str
) -> int:
    """Query the lake with DuckDB. It only reads.

    QUERY is SQL, a .sql file, or the name of a view or named query. With none, this opens a shell.

    \b
    failmine sql --list
    failmine sql hours_lost -p since=30d
    failmine sql "select backend, count(*) from failures group by 1"
    """
    from mining.analytics import queries
    from mining.cli import sql_output
    from mining.cli.sql_shell import shell
    from mining.lake.lake import Lake

    if lists:
        sql_output.print_catalog(output_format)
        return 0
    parameters = dict(map(_name_and_value, params))
    lake = Lake.open(config.location)
    if query in (None, "-"):
        if out:
            raise click.UsageError("--out needs a QUERY")
        with queries.open_session(lake, config.views) as session:
            return shell(session, parameters, output_format)
    chosen = queries.query_of(str(query))
    with queries.open_session(lake, config.views, chosen) as session:
        if out:
            sql_output.save(session, chosen, parameters, sql_output.destination(lake, out, output_format))
        else:
            sql_output.print_result(queries.run(session, chosen, parameters), output_format)
    return 0


def _name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise click.UsageError(f"--param takes NAME=VALUE, not {text!r}")
    return name.strip().removeprefix("$").lower(), value
