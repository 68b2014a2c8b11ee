"""Opens the views of `sql/` over a snapshot of the lake."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

import duckdb

from mining.lake import schema
from mining.lake.lake import Lake
from mining.lake.schema.documents import DOCUMENTS, TEXTS
from mining.records import Row
from mining.warehouse import catalog, derived
from mining.warehouse.database import Database, borrowed_connection, lake_errors, rows_of, sql_text
from mining.warehouse.settings import DEFAULTS, ViewSettings

__all__ = ["Database"]

# The build on 5 million jobs runs within this. Each thread needs a share of it.
_FRUGAL_BYTES = 10**9
_FRUGAL_BYTES_A_DOCUMENT = 200
_FRUGAL_THREADS = 4


def open_views(
    lake: Lake,
    settings: ViewSettings = DEFAULTS,
    *,
    as_of: datetime | None = None,
    is_frugal: bool = True,
    connection: duckdb.DuckDBPyConnection | None = None,
) -> Database:
    """The lake as it is now; with `as_of`, without the documents created at that time or later.

    A frugal database spills to disk early, where DuckDB would take most of the machine's memory.
    """
    database = Database(lake, settings, as_of=as_of, connection=connection)
    # Texts have by far the longest log, and being written first they may be read last.
    database.pin(spec for spec in schema.TABLES if spec != TEXTS)
    if is_frugal:
        limit = max(_FRUGAL_BYTES, database.snapshot(DOCUMENTS).rows * _FRUGAL_BYTES_A_DOCUMENT)
        threads = f"least(current_setting('threads'), {_FRUGAL_THREADS})"
        database.connection.execute(f"set memory_limit = '{limit}B'; set threads = {threads}")
    database.built = derived.found_for(database)
    return database


@contextmanager
def reading_views(
    lake: Lake,
    settings: ViewSettings = DEFAULTS,
    *,
    as_of: datetime | None = None,
    is_frugal: bool = True,
) -> Iterator[Database]:
    """As `open_views`, for the length of a block, in which a damaged or unreachable lake raises LakeError."""
    with lake_errors(), borrowed_connection() as connection:
        yield open_views(lake, settings, as_of=as_of, is_frugal=is_frugal, connection=connection)


def open_for_person(lake: Lake, settings: ViewSettings = DEFAULTS, views: Iterable[str] | None = None) -> Database:
    """For a person's own SQL: every view, with its comments, and every named query. Or, sooner, only `views`."""
    database = open_views(lake, settings, is_frugal=False)
    # A schema of their own, so that a person's table may have a named query's name.
    database.connection.execute("set search_path = 'main,queries'")
    if views is not None:
        database.define(each for name in views for each in (name, f"queries.{name}"))
        return database
    stored = (f"stored.{spec.name}" for spec in schema.TABLES)
    database.define([*stored, *catalog.definitions(), *catalog.selectable_queries()])
    for view in catalog.public_views():
        add_comments(database.connection, view)
    return database


def connect(
    lake: Lake, settings: ViewSettings = DEFAULTS, views: Iterable[str] | None = None
) -> duckdb.DuckDBPyConnection:
    return open_for_person(lake, settings, views).connection


def columns_of(connection: duckdb.DuckDBPyConnection, view: catalog.SqlFile) -> list[tuple[str, str, str]]:
    """The name, type and meaning of each column. Where the header is silent, it means what the stored column does."""
    described = connection.execute(f"describe memory.main.{view.name}").fetchall()
    return [(name, kind, view.entries.get(name) or schema.COLUMNS[name][1]) for name, kind, *_ in described]


def add_comments(
    connection: duckdb.DuckDBPyConnection, view: catalog.SqlFile, kind: str = "view", prefix: str = ""
) -> None:
    """Describe the view and its columns in DuckDB's catalog, or a copy of it whose name has that prefix."""
    statements = [f"comment on {kind} {prefix}{view.name} is {sql_text(view.description)}"]
    for name, _, meaning in columns_of(connection, view):
        statements.append(f'comment on column {prefix}{view.name}."{name}" is {sql_text(meaning)}')
    connection.execute("; ".join(statements))


def fetch(connection: Database | duckdb.DuckDBPyConnection, query: str, **parameters: object) -> list[Row]:
    """The rows of a query that is given as text."""
    return rows_of(connection.execute(query, parameters))
