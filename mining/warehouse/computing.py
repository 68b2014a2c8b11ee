"""Computes every derived table as Parquet: each after those that it reads, and several at once in a small lake."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

import duckdb

from mining.lake.schema.documents import DOCUMENTS
from mining.warehouse import catalog
from mining.warehouse.database import Database, computation, sql_text

# DuckDB plans on one core, and gives each further core this many rows. Past that, one statement keeps them all busy.
_ROWS_A_CORE = 122_880
# On two cores, that takes a small build from 1.45 s to 0.95 s.
_MOST_AT_ONCE = 4


def parquet_files(database: Database) -> Iterator[tuple[str, bytes]]:
    """Each table that a build keeps, with the bytes of its file."""
    at_once = _MOST_AT_ONCE if database.snapshot(DOCUMENTS).rows < _ROWS_A_CORE else 1
    needs = _needs()
    waiting, held = list(needs), set[str]()
    running: dict[Future[bytes], tuple[str, duckdb.DuckDBPyConnection]] = {}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(at_once) as pool:
        try:
            while waiting or running:
                for table in [each for each in waiting if needs[each] <= held][: at_once - len(running)]:
                    waiting.remove(table)
                    cursor = database.cursor_for(table)
                    running[pool.submit(_compute, cursor, table, Path(scratch, table))] = table, cursor
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    data, (table, cursor) = future.result(), running.pop(future)
                    cursor.close()
                    database.adopt(table)
                    held.add(table)
                    if data:
                        yield table, data
                # Kept to the end, they would spill to disk.
                for table in held.difference(*(needs[each] for each in (*waiting, *dict(running.values())))):
                    database.discard(table)
                    held.remove(table)
        finally:
            for _, cursor in running.values():
                cursor.interrupt()


def _needs() -> dict[str, set[str]]:
    """The tables that each one reads, itself or through views. In this order, few are needed at the same time."""
    files = {name: file for name, file in catalog.definitions().items() if file.is_derived}
    return {
        table: files.keys() & catalog.in_order_of_need(catalog.sources_in(files[table].query), files.__contains__)
        for table in catalog.in_order_of_need(catalog.derived_tables())
        if table in files
    }


def _compute(cursor: duckdb.DuckDBPyConnection, table: str, file: Path) -> bytes:
    """No bytes for a table that is not kept."""
    cursor.execute(computation(table))
    if table not in catalog.derived_tables():
        return b""
    cursor.execute(f'copy computed."{table}" to {sql_text(str(file))} (format parquet, compression zstd)')
    return file.read_bytes()
