"""An in-memory DuckDB over a snapshot of the lake, which runs the statements of `sql/` by name."""

import re
import tempfile
import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

import duckdb

from mining.lake import log, schema
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.lake.log import DataFile, Snapshot
from mining.lake.schema.spec import TableSpec
from mining.records import Row
from mining.warehouse import catalog
from mining.warehouse.scans import file_scan, sql_text, table_scan
from mining.warehouse.settings import DEFAULTS, ViewSettings

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["Database", "borrowed_connection", "computation", "lake_errors", "reading", "rows_of", "sql_text"]


STORED = {f"stored.{spec.name}": spec for spec in schema.TABLES}
# Binding each view as it is made would bind all those beneath it again: 2 s for every view and named query.
_VIEW = re.compile(r"^(create view \S+) as")
_SESSION = "set TimeZone = 'UTC'; set enable_progress_bar = false"
_STORAGE_FAULT = re.compile(
    r"registered as '_s3_|\d{20}-[0-9a-f]{12}\.zstd\.parquet|/_derived/|TProtocolException|ZSTD Decompr"
)
# A run reads the lake a dozen times. An engine takes 17 ms to start, and a database in it 2 ms.
_spare_engines: list[duckdb.DuckDBPyConnection] = []


class Database:
    """Views, macros and `stored.` tables are made when a statement first needs them. Threads may share `rows`.

    With `as_of`, documents of that time or later are left out, with what was mined from them.
    A derived table is computed in memory, unless `built` names a file that has its rows.
    """

    def __init__(
        self,
        lake: Lake,
        settings: ViewSettings = DEFAULTS,
        *,
        as_of: datetime | None = None,
        connection: duckdb.DuckDBPyConnection | None = None,
    ) -> None:
        self.lake = lake
        self.as_of = as_of
        self.connection = connection or _new_engine()
        self.settings = settings
        self.built: Mapping[str, Location] = {}
        self._snapshots: dict[TableSpec, Snapshot] = {}
        self._macros = _macros(settings)
        self._registered: dict[str, object] = {}
        self._defined: set[str] = set()
        self._lock = threading.RLock()
        self.connection.execute(
            f"{_SESSION}; set parquet_metadata_cache = true;"
            "create schema stored; create schema computed; create schema internal; create schema queries;"
            f"create macro internal.as_of() as {sql_text(as_of.isoformat()) if as_of else 'null'}::timestamptz"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def rows(self, statement: str, /, **parameters: object) -> list[Row]:
        """The rows of `sql/STATEMENT.sql`. Parameters that it does not name are ignored."""
        with self._lock, lake_errors():
            return rows_of(self.run(statement, **parameters))

    def arrow(self, statement: str, /, **parameters: object) -> "pa.Table":
        with self._lock, lake_errors():
            return self.relation(statement, **parameters).to_arrow_table()

    def relation(self, statement: str, /, **parameters: object) -> duckdb.DuckDBPyRelation:
        sql = catalog.statement(statement)
        self.define(catalog.sources_in(sql))
        return self.connection.sql(sql, params=_named_in(sql, parameters) or None)

    def run(self, statement: str, /, **parameters: object) -> duckdb.DuckDBPyConnection:
        """As `rows`, but leaves the fetching to the caller."""
        sql = catalog.statement(statement)
        return self.execute(sql, _named_in(sql, parameters))

    def execute(self, sql: str, parameters: Mapping[str, object] | Sequence[object] = ()) -> duckdb.DuckDBPyConnection:
        """Run SQL that has to be put together in code."""
        self.define(catalog.sources_in(sql))
        return self.connection.execute(sql, parameters)

    def register(self, name: str, rows: object) -> None:
        """Let statements select from an Arrow table or dataset."""
        self._registered[name] = rows
        self.connection.register(name, rows)

    def define(self, names: Iterable[str]) -> None:
        """Make these views, macros and tables, with all that they use. Other words are ignored."""
        with self._lock, lake_errors():
            needed = catalog.in_order_of_need(names, self._is_at_hand)
            missing = [name for name in needed if name not in self._defined]
            self.pin(spec for name, spec in STORED.items() if name in missing)
            for name in missing:
                if definition := self._definition(name):
                    self.connection.execute(_VIEW.sub(r"\1 with (defer_binding) as", definition, 1))
                self._defined.add(name)

    def cursor_for(self, table: str) -> duckdb.DuckDBPyConnection:
        """A connection on which another thread can run that derived table's `computation`."""
        self.define(catalog.sources_in(catalog.definitions()[table].query))
        ((name,),) = self.connection.execute("select current_database()").fetchall()
        cursor = self.connection.cursor().execute(f"use {name}; {_SESSION}")
        for each in self._registered.items():
            cursor.register(*each)
        return cursor

    def adopt(self, table: str) -> None:
        """Let statements read a derived table that another thread has computed."""
        self.connection.execute(_view_of_computed(table))
        self._defined.add(table)

    def discard(self, table: str) -> None:
        """Free the memory of a derived table that was computed. It is computed again if it is asked for."""
        self.connection.execute(f'drop view {table}; drop table computed."{table}"')
        self._defined.remove(table)

    def pin(self, tables: Iterable[TableSpec]) -> None:
        """Fix the tables' versions, in the reverse of the order given.

        Given in the order of writing, whatever a row refers to is then in the snapshot too.
        """
        for spec in reversed(list(tables)):
            self.snapshot(spec)

    def snapshot(self, spec: TableSpec) -> Snapshot:
        if spec not in self._snapshots:
            self._snapshots[spec] = log.load(self.lake.location / spec.name)
        return self._snapshots[spec]

    def narrow(self, spec: TableSpec, files: Sequence[DataFile]) -> None:
        """From now on the table shows only these files."""
        scan = self._scan(spec, files)
        self.connection.execute(f"create or replace view stored.{spec.name} with (defer_binding) as {scan}")
        self._defined.add(f"stored.{spec.name}")

    def is_current(self) -> bool:
        """Whether the lake is still as this shows it. Cheap enough to ask for each request."""
        snapshots = list(self._snapshots.items())
        return all(log.is_latest(self.lake.location / spec.name, snapshot) for spec, snapshot in snapshots)

    def has_later_rows(self, spec: TableSpec, files: Sequence[DataFile]) -> bool:
        """Whether `as_of` may leave out any row of these files."""
        if self.as_of is None or spec.dated_by is None:
            return False
        return any(spec.dated_by not in file.spans or file.spans[spec.dated_by][1] >= self.as_of for file in files)

    def _is_at_hand(self, name: str) -> bool:
        file = catalog.definition_of(name)
        return bool(file and file.is_derived and (name in self.built or name in self._defined))

    def _definition(self, name: str) -> str | None:
        if spec := STORED.get(name):
            return f"create view {name} as {self._scan(spec, self.snapshot(spec).files)}"
        if macro := self._macros.get(name):
            return f"create macro {name}{macro}"
        file = catalog.definition_of(name)
        if not (file and file.is_derived):
            return file.statement if file else None
        if name in self.built:
            return f"create view {name} as {file_scan(self.register, self.built[name])}"
        self.connection.execute(computation(name))
        return _view_of_computed(name)

    def _scan(self, spec: TableSpec, files: Sequence[DataFile]) -> str:
        scan = table_scan(self.register, self.lake.location, spec, files)
        if self.has_later_rows(spec, files):
            return f"{scan} where {spec.dated_by} < internal.as_of() or {spec.dated_by} is null"
        return scan


def computation(table: str) -> str:
    return f'create table computed."{table}" as {catalog.definitions()[table].query}'


def _view_of_computed(table: str) -> str:
    return f'create view {table} as from computed."{table}"'


@contextmanager
def reading(lake: Lake, tables: Iterable[TableSpec] = ()) -> Iterator[Database]:
    """A database for the length of a block, in which a damaged or unreachable lake raises LakeError."""
    with lake_errors(), borrowed_connection() as connection:
        database = Database(lake, connection=connection)
        database.pin(tables)
        yield database


@contextmanager
def borrowed_connection() -> Iterator[duckdb.DuckDBPyConnection]:
    """To an empty database, in an engine that nobody else uses meanwhile. The block may limit memory and threads."""
    try:
        engine = _spare_engines.pop()
    except IndexError:
        engine = _new_engine()
    with ExitStack() as stack:
        stack.enter_context(engine)
        with engine.cursor() as connection:
            connection.execute("attach ':memory:' as borrowed; use borrowed")
            yield connection
        engine.execute("detach borrowed; reset memory_limit; reset threads")
        # After an error the engine is closed instead.
        stack.pop_all()
    _spare_engines.append(engine)


def _macros(settings: ViewSettings) -> dict[str, str]:
    """The parameters and body of each macro of the settings. Patterns are constants, so each is compiled once."""
    name = "job_name"
    for pattern in settings.ignore_in_job_names:
        name = f"regexp_replace({name}, {sql_text(pattern)}, '', 'g')"
    owners = ""
    for rule in settings.owners:
        patterns = (("job_name", rule.job), ("test_id::varchar", rule.test))
        matches = " and ".join(f"regexp_matches({text}, {sql_text(each)})" for text, each in patterns if each)
        owners += f"when {matches} then {sql_text(rule.owner)} "
    return {
        "internal.trunk_branches": f"() as [{', '.join(map(sql_text, settings.trunk_branches))}]::varchar[]",
        "internal.lasting_name": f"(job_name) as {name}",
        "internal.owner_by_rule": f"(job_name, test_id) as case {owners}when false then '' end",
    }


def _new_engine() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            # DuckDB makes it on need, and removes it. Two engines in one would overwrite each other's files.
            "temp_directory": str(Path(tempfile.gettempdir(), f"failmine-spill-{uuid.uuid4().hex}")),
        }
    )


def rows_of(result: duckdb.DuckDBPyConnection) -> list[Row]:
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


@contextmanager
def lake_errors() -> Iterator[None]:
    """Raise as LakeError those of DuckDB's errors that are the storage's fault and not the query's."""
    try:
        yield
    except duckdb.Error as error:
        # A query's mistakes have subclasses. The Parquet decoder's errors have none, and name no file.
        if type(error) is duckdb.Error or _STORAGE_FAULT.search(str(error)):
            raise log.unreadable(str(error).split("\n\nLINE")[0]) from error
        raise


def _named_in(sql: str, parameters: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in parameters.items() if re.search(rf"\${name}\b", sql)}
