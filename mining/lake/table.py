"""Reads and writes one table. Each write is one atomic commit, and doing it twice equals doing it once."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from mining.errors import LakeError
from mining.lake import log
from mining.lake.location import Location
from mining.lake.log import DataFile, Snapshot
from mining.lake.parquet import ParquetFiles, arrow_schema
from mining.lake.schema import TableSpec

Rows = pa.Table | Sequence[Mapping[str, Any]]
# Given the table's current version: the files to add and the files to remove.
Plan = Callable[[Snapshot], tuple[Sequence[DataFile], Sequence[DataFile]]]

_COMMIT_ATTEMPTS = 200


class Table:
    def __init__(self, location: Location, spec: TableSpec) -> None:
        self.location = location
        self.spec = spec
        self.schema = arrow_schema(spec)
        self.files = ParquetFiles(location, spec)

    def snapshot(self) -> Snapshot:
        return log.load(self.location)

    def read(self, columns: Sequence[str] | None = None, at: Snapshot | None = None) -> pa.Table:
        """The whole table."""
        files = (at or self.snapshot()).files
        return self._joined((part for file in files for part in self.files.read(file, columns)), columns)

    def stream(
        self, column: str, values: Iterable[Any], columns: Sequence[str] | None = None, at: Snapshot | None = None
    ) -> Iterator[pa.Table]:
        """The rows whose `column` is one of `values`, a row group at a time."""
        wanted = self._values(column, values)
        for file in (at or self.snapshot()).files if len(wanted) else ():
            yield from self.files.find(file, column, wanted, columns)

    def find(
        self, column: str, values: Iterable[Any], columns: Sequence[str] | None = None, at: Snapshot | None = None
    ) -> pa.Table:
        """The rows whose `column` is one of `values`."""
        return self._joined(self.stream(column, values, columns, at), columns)

    def upsert(self, rows: Rows) -> None:
        """Store the rows in place of any with the same key."""
        (key,) = self.spec.key
        checked = self.checked(rows)
        self.replace(key, checked[key], checked)

    def replace(self, column: str, values: Iterable[Any], rows: Rows = ()) -> None:
        """Remove every row whose `column` is one of `values`, and add `rows`."""
        unwanted = self._values(column, values)
        added = self.write_files(rows)

        def plan(snapshot: Snapshot) -> tuple[list[DataFile], list[DataFile]]:
            kept, touched = self.without(snapshot, column, unwanted)
            return [*kept, *added], touched

        self.transact(plan)

    def insert_missing(self, rows: Rows) -> None:
        """Store the rows whose key is not there yet."""
        (key,) = self.spec.key
        checked = self.checked(rows)

        def plan(snapshot: Snapshot) -> tuple[list[DataFile], list[DataFile]]:
            present = self.find(key, checked[key], [key], snapshot)[key].combine_chunks()
            return self.write_files(checked.filter(pc.invert(pc.is_in(checked[key], value_set=present)))), []

        self.transact(plan)

    def transact(self, plan: Plan, *, changes: bool = True) -> None:
        """Commit what `plan` makes of the current version; if another writer gets in first, plan again."""
        for attempt in range(_COMMIT_ATTEMPTS):
            snapshot = self.snapshot()
            added, removed = plan(snapshot)
            if not added and not removed:
                return
            if snapshot.delta is None:
                snapshot = log.create(self.location, self.schema, self.spec.row)
                if snapshot.files:
                    continue
            if log.commit(self.location, snapshot, added, removed, changes=changes):
                return
            time.sleep(random.uniform(0, min(0.02 * 2**attempt, 2.0)))
        raise LakeError(f"cannot commit to {self.location}: other writers got in first {_COMMIT_ATTEMPTS} times")

    def without(self, snapshot: Snapshot, column: str, values: Iterable[Any]) -> tuple[list[DataFile], list[DataFile]]:
        """The plan that removes every row whose `column` is one of `values`."""
        unwanted = self._values(column, values)
        touched = [file for file in snapshot.files if len(unwanted) and self.files.holds(file, column, unwanted)]
        parts = (part for file in touched for part in self.files.read(file))
        kept = (part.filter(pc.invert(pc.is_in(part[column], value_set=unwanted))) for part in parts)
        return list(self.files.write(kept)), touched

    def write_files(self, rows: Rows) -> list[DataFile]:
        """Write the rows as files for a plan to add."""
        return list(self.files.write([self.checked(rows)]))

    def checked(self, rows: Rows) -> pa.Table:
        """The rows in the table's schema. A missing column, or a null or repeated key, is a bug in the caller."""
        names = rows.column_names if isinstance(rows, pa.Table) else rows[0].keys() if rows else self.spec.columns
        if missing := set(self.spec.columns) - set(names):
            raise ValueError(f"rows for {self.spec.name} lack {', '.join(sorted(missing))}")
        if isinstance(rows, pa.Table):
            table = rows.select(self.spec.columns).cast(self.schema)
        else:
            table = pa.Table.from_pylist(list(rows), schema=self.schema)
        keys = [table[column] for column in self.spec.key]
        joined = keys[0] if len(keys) == 1 else pc.binary_join_element_wise(*keys, "\n")
        if pc.count_distinct(joined).as_py() != table.num_rows:
            raise ValueError(f"rows for {self.spec.name} have a null or repeated {', '.join(self.spec.key)}")
        return table

    def _values(self, column: str, values: Iterable[Any]) -> pa.Array:
        if isinstance(values, pa.ChunkedArray):
            return values.combine_chunks()
        return values if isinstance(values, pa.Array) else pa.array(list(values), self.schema.field(column).type)

    def _joined(self, parts: Iterable[pa.Table], columns: Sequence[str] | None) -> pa.Table:
        empty = self.schema.empty_table().select(list(columns or self.spec.columns))
        return pa.concat_tables([empty, *parts])
