"""Moves what format 1 kept in `rulings` and `successions` to the tables of format 2."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mining.lake import log
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.lake.schema.corrections import OVERRIDES, SIGNATURE_CHANGES, SPLIT_FAILURES
from mining.lake.schema.failures import FAILURES
from mining.lake.schema.spec import TableSpec

_Row = dict[str, Any]
_RENAMED_KINDS = {"inherit": "inherited", "settled": "counted"}


def migrate_corrections(lake: Lake) -> None:
    old = _rows(lake, "rulings")
    moved = {row["subject_id"]: row["family_id"] for row in old if row["ruling"] == "failure"}
    failures = lake[FAILURES].find("failure_id", moved, ["failure_id", "document_id", "signature_id"]).to_pylist()
    others = [row for row in old if row["ruling"] != "failure"]
    _fill(lake, SIGNATURE_CHANGES, _rows(lake, "successions"))
    _fill(
        lake, OVERRIDES, [row | {"override_kind": _RENAMED_KINDS.get(row["ruling"], row["ruling"])} for row in others]
    )
    _fill(lake, SPLIT_FAILURES, [row | {"family_id": moved[row["failure_id"]]} for row in failures])
    for name in ("rulings", "successions"):
        _empty(lake.location / name)


def _rows(lake: Lake, name: str) -> list[_Row]:
    rows = []
    for file in log.load(lake.location / name).files:
        place = lake.location / name / file.name
        try:
            rows += pq.read_table(pa.BufferReader(place.read_bytes() or b"")).to_pylist()
        except pa.ArrowException as error:
            raise log.unreadable(f"{place}: {error}") from error
    return rows


def _empty(table: Location) -> None:
    """Its log stays: deleting that is no single step, and half a log could not be read by the next attempt."""
    snapshot = log.load(table)
    if snapshot.files:
        log.commit(table, snapshot, (), snapshot.files, changes=True)
    for name in table.names():
        if name.endswith(".parquet"):
            (table / name).delete()


def _fill(lake: Lake, spec: TableSpec, rows: Sequence[_Row]) -> None:
    """Does nothing if an earlier attempt got this far."""
    table = lake[spec]
    whole = [dict.fromkeys(spec.columns) | row for row in rows]
    table.transact(lambda snapshot: (() if snapshot.files else table.write_files(whole), ()))
