"""A Delta table's log: which files make up the table, and commits that succeed only if nobody else got in first."""

import json
import random
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from deltalake import CommitProperties, DeltaTable, Schema
from deltalake.exceptions import CommitFailedError, DeltaError, TableNotFoundError
from deltalake.transaction import AddAction, RemoveAction

from mining.errors import LakeError
from mining.lake.location import Location, one_line

# Frequent checkpoints keep opening a table quick; a week of log outlasts any reader.
_PROPERTIES = {"delta.checkpointInterval": "20", "delta.logRetentionDuration": "interval 7 days"}
_CONFLICT_WAITS_S = (0.02, 0.1, 0.3, 1.0, 2.0, 4.0, 8.0)


@dataclass(frozen=True)
class DataFile:
    """A Parquet file of a table. Files never change once they are committed."""

    name: str
    size: int
    rows: int
    # The earliest and latest of each of the table's times, where the log states them.
    spans: Mapping[str, tuple[datetime, datetime]] = field(default_factory=dict, compare=False)

    def may_hold(self, column: str, first: datetime, last: datetime) -> bool:
        """False if no row's time is between these, both included."""
        earliest, latest = self.spans.get(column, (first, last))
        return earliest <= last and first <= latest


@dataclass(frozen=True)
class Snapshot:
    """A table at one version. `delta` is None before its first write."""

    delta: DeltaTable | None
    files: tuple[DataFile, ...]
    version: int = -1
    # Of its latest entry in the log, so that a table that was put back from a backup is not taken for the same.
    stamp: object = None

    @property
    def rows(self) -> int:
        return sum(file.rows for file in self.files)


_loaded: dict[str, Snapshot] = {}


def load(location: Location) -> Snapshot:
    """Reads the log only if it has changed: a run asks for it a hundred times, and it takes 5 ms or more."""
    known = _loaded.get(location.uri)
    if known and is_latest(location, known):
        return known
    if not location.is_s3 and not Path(location.uri, "_delta_log").is_dir():
        return Snapshot(None, ())
    with delta_errors(f"cannot read {location}"):
        try:
            delta = DeltaTable(_delta_uri(location), storage_options=location.delta_options)
        except TableNotFoundError:
            return Snapshot(None, ())
        files = tuple(sorted(_files(delta.get_add_actions(flatten=True)), key=lambda file: file.name))
    loaded = _loaded[location.uri] = Snapshot(delta, files, delta.version(), _entry(location, delta.version()).stamp())
    return loaded


def is_latest(location: Location, snapshot: Snapshot) -> bool:
    """Whether nothing has been committed since. It costs two looks at the storage, however large the table."""
    if _entry(location, snapshot.version + 1).exists():
        return False
    # Old entries are deleted, so the absence of the next one alone proves nothing.
    return snapshot.delta is None or (_entry(location, snapshot.version).stamp() or False) == snapshot.stamp


def _entry(location: Location, version: int) -> Location:
    return location / f"_delta_log/{version:020d}.json"


def create(location: Location, arrow_schema: Any, description: str) -> None:
    """Make the table. Another writer may be making it too."""
    with delta_errors(f"cannot create {location}"):
        try:
            _past_conflicts(
                location,
                -1,
                partial(
                    DeltaTable.create,
                    _delta_uri(location),
                    arrow_schema,
                    mode="ignore",
                    description=description,
                    configuration=_PROPERTIES,
                    storage_options=location.delta_options,
                ),
            )
        except DeltaError:
            if load(location).delta is None:
                raise


def add_columns(location: Location, snapshot: Snapshot, arrow_schema: Any) -> bool:
    """Declare to other Delta readers the columns that the table lacks. True if it lacked any."""
    assert snapshot.delta is not None
    known = {column.name for column in snapshot.delta.schema().fields}
    if known.issuperset(arrow_schema.names):
        return False
    missing = [column for column in Schema.from_arrow(arrow_schema).fields if column.name not in known]
    # If another writer got in first, the caller finds the columns still missing or there.
    with delta_errors(f"cannot commit to {location}"):
        try:
            _past_conflicts(location, snapshot.version, partial(snapshot.delta.alter.add_columns, missing))
        except CommitFailedError:
            if load(location).version == snapshot.version:
                raise
    return True


def commit(
    location: Location, snapshot: Snapshot, added: Sequence[DataFile], removed: Sequence[DataFile], *, changes: bool
) -> bool:
    """Commit on top of `snapshot`. False, with nothing changed, if the table has moved on since.

    Delta's own conflict check would let two writers append the same key, so it is given no retries.
    """
    assert snapshot.delta is not None
    now = int(time.time() * 1000)
    actions: list[AddAction | RemoveAction] = [
        *(AddAction(file.name, file.size, {}, now, changes, _statistics(file)) for file in added),
        *(RemoveAction(file.name, changes, now, file.size, {}) for file in removed),
    ]
    with delta_errors(f"cannot commit to {location}"):
        try:
            write = partial(snapshot.delta.create_write_transaction, actions, "append", snapshot.delta.schema())
            _past_conflicts(location, snapshot.version, write)
        except CommitFailedError as error:
            current = load(location)
            if current.version == snapshot.version:
                raise DeltaError(str(error)) from error
            # On S3 a commit can land and its answer be lost, so that the client's retry is refused.
            return bool(added) and added[0] in current.files
    return True


def _past_conflicts(location: Location, version: int, write: Callable[..., object]) -> None:
    """Write the entry after `version`. S3 answers 409 while another write of it is under way, which may yet fail."""
    # Of a table's first entry, deltalake says only that it cannot read that version.
    conflict = CommitFailedError if version >= 0 else DeltaError
    for wait_s in (*(_CONFLICT_WAITS_S if location.is_s3 else ()), None):
        try:
            write(commit_properties=CommitProperties(max_commit_retries=0))
            return
        except conflict:
            if wait_s is None or load(location).version != version:
                raise
        time.sleep(random.uniform(wait_s / 2, wait_s))


def unreadable(reason: object) -> LakeError:
    """The error for a data file that could not be read."""
    is_outage = "NETWORK_CONNECTION" in str(reason)
    remedy = "Try again when the storage is back" if is_outage else "Run `failmine verify`"
    return LakeError(f"cannot read the lake: {one_line(reason).rstrip('.')}. {remedy}")


@contextmanager
def delta_errors(what: str) -> Iterator[None]:
    try:
        yield
    except (DeltaError, OSError) as error:
        raise LakeError(f"{what}: {one_line(error)}") from error


def _files(actions: Any) -> list[DataFile]:
    def values(name: str) -> list[Any]:
        return list(actions.column(name).to_pylist())

    times = [name.removeprefix("min.") for name in actions.column_names if re.fullmatch(r"min\.\w+_at", name)]
    ranges = {name: list(zip(values(f"min.{name}"), values(f"max.{name}"), strict=True)) for name in times}
    described = zip(values("path"), values("size_bytes"), values("num_records"), strict=True)
    return [
        DataFile(path, size, rows or 0, {name: spans[at] for name, spans in ranges.items() if all(spans[at])})
        for at, (path, size, rows) in enumerate(described)
    ]


def _statistics(file: DataFile) -> str:
    least, most = ({name: span[end].isoformat() for name, span in file.spans.items()} for end in (0, 1))
    return json.dumps({"numRecords": file.rows, "minValues": least, "maxValues": most})


def _delta_uri(location: Location) -> str:
    # As a URL, so that a folder's name may hold # or ?.
    return location.uri if location.is_s3 else Path(location.uri).as_uri()
