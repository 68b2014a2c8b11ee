"""Reads and writes one table. Each write is one atomic commit, and doing it twice equals doing it once."""

import math
import random
import time
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from mining.errors import LakeError
from mining.lake import log
from mining.lake.bloom import Keys
from mining.lake.location import Location
from mining.lake.log import DataFile, Snapshot
from mining.lake.parquet import ParquetFiles, arrow_schema
from mining.lake.schema.spec import TableSpec

Rows: TypeAlias = pa.Table | Sequence[Mapping[str, Any]]
# The files to add, and the files to remove.
Change = tuple[Sequence[DataFile], Sequence[DataFile]]

_COMMIT_ATTEMPTS = 200


class Table:
    def __init__(self, location: Location, spec: TableSpec) -> None:
        self.location = location
        self.spec = spec
        self.schema = arrow_schema(spec)
        self.files = ParquetFiles(location, spec)
        self._exists = False

    def snapshot(self) -> Snapshot:
        snapshot = log.load(self.location)
        self._exists = snapshot.delta is not None
        return snapshot

    def read(self, columns: Sequence[str] | None = None, at: Snapshot | None = None) -> pa.Table:
        """The whole table."""
        files = (at or self.snapshot()).files
        return self._joined((part for file in files for part in self.files.read(file, columns)), columns)

    def stream(
        self, column: str, values: Iterable[Any], columns: Sequence[str] | None = None, at: Snapshot | None = None
    ) -> Iterator[pa.Table]:
        """The rows whose `column` is one of `values`, a row group at a time."""
        wanted = Keys(self._values(column, values).unique())
        # Each key is there once, and what is sought is mostly recent. So the newest files end the search.
        left = len(wanted.values) if (column,) == self.spec.key else math.inf
        for file in reversed((at or self.snapshot()).files) if len(wanted.values) else ():
            for rows in self.files.find(file, column, wanted, columns):
                left -= rows.num_rows
                yield rows
            if left <= 0:
                return

    def find(
        self, column: str, values: Iterable[Any], columns: Sequence[str] | None = None, at: Snapshot | None = None
    ) -> pa.Table:
        """The rows whose `column` is one of `values`."""
        return self._joined(self.stream(column, values, columns, at), columns)

    def upsert(self, rows: Rows, *, not_in: Container[str] = ()) -> None:
        """Store the rows in place of any with the same key. `not_in` names files that are known to have none."""
        (key,) = self.spec.key
        checked = self.checked(rows)
        self.replace(key, checked[key], checked, not_in=not_in)

    def replace(self, column: str, values: Iterable[Any], rows: Rows = (), *, not_in: Container[str] = ()) -> None:
        """Remove every row whose `column` is one of `values`, and add `rows`."""
        unwanted = self._values(column, values)
        added = self.write_files(rows)
        if not added and not len(unwanted):
            return

        # Cached, so that a retry after an unrelated commit does not rewrite the same files again.
        rest_of = cache(lambda touched: self._rewritten_without(touched, column, unwanted))

        def plan(snapshot: Snapshot) -> Change:
            others = Snapshot(snapshot.delta, tuple(file for file in snapshot.files if file.name not in not_in))
            touched = self.holding(others, column, unwanted)
            return [*rest_of(touched), *added], touched

        self.transact(plan)

    def update(self, column: str, values: Iterable[Any], changes: Mapping[str, Any]) -> None:
        """Set the columns in `changes` on every row whose `column` is one of `values`."""
        wanted = self._values(column, values)

        def changed(part: pa.Table) -> pa.Table:
            matches = pc.is_in(part[column], value_set=wanted)
            columns = {name: pc.if_else(matches, value, part[name]) for name, value in changes.items()}
            return pa.table([columns.get(name, part[name]) for name in self.spec.columns], schema=self.schema)

        def plan(snapshot: Snapshot) -> Change:
            touched = self.holding(snapshot, column, wanted)
            return list(self.files.write(changed(part) for file in touched for part in self.files.read(file))), touched

        self.transact(plan)

    def append(self, rows: Rows) -> None:
        """Store rows whose keys are known to be new."""
        if added := self.write_files(rows):
            self.transact(lambda snapshot: (added, ()))

    def insert_missing(self, rows: Rows) -> None:
        """Store the rows whose key is not there yet."""
        (key,) = self.spec.key
        checked = self.checked(rows)

        def plan(snapshot: Snapshot) -> Change:
            present = self.find(key, checked[key], [key], snapshot)[key].combine_chunks()
            return self.write_files(_without(checked, key, present)), ()

        self.transact(plan)

    def transact(self, plan: Callable[[Snapshot], Change], *, changes: bool = True) -> None:
        """Commit what `plan` makes of the current version; if another writer gets in first, plan again."""
        for attempt in range(_COMMIT_ATTEMPTS):
            snapshot = self.declare_new_columns()
            added, removed = plan(snapshot)
            if not added and not removed:
                return
            if snapshot.delta is None:
                snapshot = self._created()
                if snapshot.files:
                    continue
            if log.commit(self.location, snapshot, added, removed, changes=changes):
                return
            time.sleep(random.uniform(0, min(0.02 * 2**attempt, 2.0)))
        raise LakeError(f"cannot commit to {self.location}: other writers got in first {_COMMIT_ATTEMPTS} times")

    def replacing(self, snapshot: Snapshot, column: str, values: Iterable[Any], rows: Rows = ()) -> Change:
        """What `replace` does, as a change for a plan of one's own."""
        unwanted = self._values(column, values)
        touched = self.holding(snapshot, column, unwanted)
        return [*self._rewritten_without(touched, column, unwanted), *self.write_files(rows)], touched

    def write_files(self, rows: Rows) -> list[DataFile]:
        """Write the rows as files for a plan to add."""
        checked = self.checked(rows)
        if checked.num_rows and not self._exists:
            # The log comes first, so that files without one are always a sign of damage.
            self._created()
        return list(self.files.write([checked]))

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

    def holding(self, snapshot: Snapshot, column: str, values: Iterable[Any]) -> tuple[DataFile, ...]:
        """The files that have a row whose `column` is one of `values`."""
        wanted = Keys(self._values(column, values))
        return tuple(file for file in snapshot.files if len(wanted.values) and self.files.holds(file, column, wanted))

    def _rewritten_without(self, files: Sequence[DataFile], column: str, values: Iterable[Any]) -> list[DataFile]:
        unwanted = self._values(column, values)
        parts = (part for file in files for part in self.files.read(file))
        return list(self.files.write(_without(part, column, unwanted) for part in parts))

    def declare_new_columns(self) -> Snapshot:
        """Gives the current version, once its log names every declared column."""
        snapshot = self.snapshot()
        while snapshot.delta and log.add_columns(self.location, snapshot, self.schema):
            snapshot = self.snapshot()
        return snapshot

    def _created(self) -> Snapshot:
        if self.snapshot().delta is None:
            log.create(self.location, self.schema, self.spec.row)
        return self.snapshot()

    def _values(self, column: str, values: Iterable[Any]) -> pa.Array:
        if isinstance(values, pa.ChunkedArray):
            return values.combine_chunks()
        return values if isinstance(values, pa.Array) else pa.array(list(values), self.schema.field(column).type)

    def _joined(self, parts: Iterable[pa.Table], columns: Sequence[str] | None) -> pa.Table:
        found = list(parts)
        fields = map(self.schema.field, columns or self.spec.columns)
        return pa.concat_tables(found) if found else pa.schema(fields).empty_table()


def _without(rows: pa.Table, column: str, values: pa.Array) -> pa.Table:
    return rows.filter(pc.invert(pc.is_in(rows[column], value_set=values)))
