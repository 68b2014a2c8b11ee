"""Joins a table's small files in order of time, and deletes the files that no reader can still need."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cache

import duckdb
import pyarrow as pa

from mining import dates
from mining.lake import log
from mining.lake.lake import Lake
from mining.lake.log import DataFile, Snapshot
from mining.lake.table import Change, Table
from mining.warehouse.database import Database, reading

_BATCH_ROWS = 30_000
# Beyond this a sort spills to the temporary folder.
_SORTING = "set memory_limit = '2GB'; set threads = least(current_setting('threads'), 4)"


def join_small_files(lake: Lake, table: Table) -> int:
    """Gives how many files fewer the table has. Its rows stay the same.

    Sorted by time, the new files each hold one stretch of it, so that a query of a period skips the others.
    """
    small = [file for file in table.snapshot().files if table.files.is_small(file)]

    @cache
    def joined(files: tuple[DataFile, ...]) -> list[DataFile]:
        if not table.spec.dated_by:
            return list(table.files.write(part for file in files for part in table.files.read(file)))
        with rewriting(lake, table, files) as database:
            rows = database.connection.sql(f"from stored.{table.spec.name}")
            return written(table, rows.order(", ".join([table.spec.dated_by, *table.spec.key])))

    saved = 0

    def plan(snapshot: Snapshot) -> Change:
        nonlocal saved
        # Files that arrive meanwhile wait for the next time, or a busy table would never be done.
        current = set(snapshot.files)
        files = tuple(file for file in small if file in current)
        added, removed = (joined(files), files) if len(files) > 1 else ([], ())
        saved = len(removed) - len(added)
        return added, removed

    table.transact(plan, changes=False)
    return saved


@contextmanager
def rewriting(lake: Lake, table: Table, files: Sequence[DataFile]) -> Iterator[Database]:
    """A database in which the table is just these files."""
    # DuckDB does not check pages, and would copy a damaged one into a file that passes for sound.
    for file in files:
        if not table.files.is_intact(file):
            raise log.unreadable(f"{table.location / file.name} is damaged")
    with reading(lake) as database:
        database.execute(_SORTING)
        database.narrow(table.spec, files)
        yield database


def written(table: Table, rows: duckdb.DuckDBPyRelation) -> list[DataFile]:
    """New files with the rows, in their order."""
    batches = rows.to_arrow_reader(_BATCH_ROWS)
    return list(table.files.write(pa.table(batch).cast(table.schema) for batch in batches))


def vacuum(table: Table, grace: timedelta) -> int:
    """Delete replaced files, and those of killed writers, once they are older than `grace`. Gives how many.

    It writes nothing, so it works on a full disk.
    """
    delta = table.snapshot().delta
    if delta is None:
        return 0
    with log.delta_errors(f"cannot vacuum {table.location}"):
        unused = delta.vacuum(
            int(grace / timedelta(hours=1)), dry_run=True, enforce_retention_duration=False, full=True
        )
    # Deleted here, because Delta's own deletion adds two commits, which would make other writers plan again.
    names = {name.rsplit("/", 1)[-1] for name in unused}
    old = [info for info in table.location.listing() if info.is_file and info.mtime <= dates.now() - grace]
    doomed = [info.base_name for info in old if info.base_name in names or info.base_name.endswith(".partial")]
    for name in doomed:
        (table.location / name).delete()
    return len(doomed)


def shorten_log(table: Table) -> None:
    if delta := table.snapshot().delta:
        with log.delta_errors(f"cannot write the log of {table.location}"):
            delta.create_checkpoint()
            delta.cleanup_metadata()
