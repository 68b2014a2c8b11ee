"""Copies the views and named queries to plain Parquet, and to a DuckDB database that needs no extension."""

from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from mining.analytics.connection import add_comments, open_views
from mining.analytics.files import staged_in
from mining.errors import FailmineError
from mining.lake.lake import Lake
from mining.lake.location import one_line
from mining.progress import Progress
from mining.warehouse import catalog
from mining.warehouse.database import lake_errors, sql_text
from mining.warehouse.settings import ViewSettings

DATABASE = "failmine.duckdb"
# So that a BI tool's older DuckDB opens the file. Asking for 1.0 gives a file that 1.0 cannot read.
_STORAGE_VERSION = "v1.2.0"


def export(lake: Lake, settings: ViewSettings, folder: Path, *, text: bool, progress: Progress) -> dict[str, int]:
    """Write NAME.parquet for each view and named query, and DATABASE, from one snapshot. Gives their counts of rows."""
    sources = {view.name: view for view in catalog.public_views()} | catalog.selectable_queries()
    progress.begin("Exporting", len(sources))
    rows = {}
    # Text needs room: one log can be a hundred megabytes.
    with staged_in(folder) as stage, lake_errors(), open_views(lake, settings, is_frugal=not text) as views:
        connection = views.connection
        try:
            with lake_errors():
                database = sql_text(str(stage / DATABASE))
                connection.execute(f"attach {database} as copied (storage_version '{_STORAGE_VERSION}')")
                connection.execute("set preserve_insertion_order = false")
                for source, file in sources.items():
                    views.define([source])
                    rows[file.name] = _copy(connection, source, file, stage, text=text)
                    progress.advance()
                connection.execute("detach copied")
        except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            raise FailmineError(f"cannot write in {folder}: {one_line(error)}") from error
    return rows


def _copy(connection: DuckDBPyConnection, source: str, view: catalog.SqlFile, folder: Path, *, text: bool) -> int:
    columns = "* replace (null::varchar as text)" if view.name == "documents" and not text else "*"
    ((count,),) = connection.execute(f"create table copied.{view.name} as select {columns} from {source}").fetchall()
    if source == view.name:
        add_comments(connection, view, "table", "copied.")
    else:
        connection.execute(f"comment on table copied.{view.name} is {sql_text(view.description)}")
    file = sql_text(str(folder / f"{view.name}.parquet"))
    connection.execute(f"copy copied.{view.name} to {file} (compression zstd, row_group_size_bytes '64MB')")
    return int(count)
