"""`failmine export`."""

from typing import TYPE_CHECKING

import click

from mining.cli.options import lake_options
from mining.cli.output import say
from mining.cli.progress import shown_progress
from mining.text.figures import counted

if TYPE_CHECKING:
    from mining.config import Config

_DEFAULT_FOLDER = "failmine-export"


@click.command()
@click.argument("folder", required=False)
@click.option("--out", metavar="FOLDER", help=f"The same as FOLDER [default: {_DEFAULT_FOLDER}].")
@click.option("--no-text", is_flag=True, help="Leave out the text of logs and reports, which is most of the size.")
@lake_options
def export(config: "Config", folder: str | None, out: str | None, no_text: bool) -> None:
    """Copy every view and named query to plain Parquet and a .duckdb file.

    Stock DuckDB, pandas or a BI tool opens them.

    \b
    failmine export ci-data --no-text
    """
    from mining.analytics import export as exporting
    from mining.analytics.files import outside
    from mining.lake.lake import Lake

    if folder and out:
        raise click.UsageError("give the folder once: as FOLDER or as --out")
    lake = Lake.open(config.location)
    path = outside(lake, folder or out or _DEFAULT_FOLDER)
    with shown_progress() as progress:
        rows = exporting.export(lake, config.views, path, text=not no_text, progress=progress)
    for name, count in rows.items():
        say(f"{path / name}.parquet: {counted(count, 'row')}")
    say(f"{path / exporting.DATABASE}: all of them as tables")
