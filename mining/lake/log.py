"""A Delta table's log: which files make up the table, and commits that succeed only if nobody else got in first."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deltalake import CommitProperties, DeltaTable
from deltalake.exceptions import CommitFailedError, DeltaError, TableNotFoundError
from deltalake.transaction import AddAction, RemoveAction

from mining.errors import LakeError
from mining.lake.location import Location, one_line

# Frequent checkpoints keep opening a table quick; a week of log outlasts any reader.
_PROPERTIES = {"delta.checkpointInterval": "20", "delta.logRetentionDuration": "interval 7 days"}


@dataclass(frozen=True)
class DataFile:
    """A Parquet file of a table. Files never change once they are committed."""

    name: str
    size: int
    rows: int


@dataclass(frozen=True)
class Snapshot:
    """A table at one version. `delta` is None before its first write."""

    delta: DeltaTable | None
    files: tuple[DataFile, ...]

    @property
    def version(self) -> int:
        return self.delta.version() if self.delta else -1


def load(location: Location) -> Snapshot:
    if not location.is_s3 and not Path(location.uri, "_delta_log").is_dir():
        return Snapshot(None, ())
    with delta_errors(f"cannot read {location}"):
        try:
            delta = DeltaTable(_delta_uri(location), storage_options=location.delta_options)
        except TableNotFoundError:
            return Snapshot(None, ())
        actions = delta.get_add_actions()
        columns = (actions.column(name).to_pylist() for name in ("path", "size_bytes", "num_records"))
        files = [DataFile(name, size, rows or 0) for name, size, rows in zip(*columns, strict=True)]
    return Snapshot(delta, tuple(sorted(files, key=lambda file: file.name)))


def create(location: Location, arrow_schema: Any, description: str) -> None:
    """Make the table. Another writer may be making it too."""
    with delta_errors(f"cannot create {location}"):
        try:
            DeltaTable.create(
                _delta_uri(location),
                arrow_schema,
                mode="ignore",
                description=description,
                configuration=_PROPERTIES,
                storage_options=location.delta_options,
                commit_properties=CommitProperties(max_commit_retries=0),
            )
        except DeltaError:
            if load(location).delta is None:
                raise


def commit(
    location: Location, snapshot: Snapshot, added: Sequence[DataFile], removed: Sequence[DataFile], *, changes: bool
) -> bool:
    """Commit on top of `snapshot`. False, with nothing changed, if the table has moved on since.

    Delta's own conflict check would let two writers append the same key, so it is given no retries.
    """
    assert snapshot.delta is not None
    now = int(time.time() * 1000)
    actions: list[AddAction | RemoveAction] = [
        *(AddAction(file.name, file.size, {}, now, changes, json.dumps({"numRecords": file.rows})) for file in added),
        *(RemoveAction(file.name, changes, now, file.size, {}) for file in removed),
    ]
    with delta_errors(f"cannot commit to {location}"):
        try:
            snapshot.delta.create_write_transaction(
                actions, "append", snapshot.delta.schema(), commit_properties=CommitProperties(max_commit_retries=0)
            )
        except CommitFailedError as error:
            current = load(location)
            if current.version == snapshot.version:
                raise DeltaError(str(error)) from error
            # On S3 a commit can land and its answer be lost, so that the client's retry is refused.
            return bool(added) and added[0] in current.files
    return True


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


def _delta_uri(location: Location) -> str:
    # As a URL, so that a folder's name may hold # or ?.
    return location.uri if location.is_s3 else Path(location.uri).as_uri()
