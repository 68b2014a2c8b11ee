"""The step from format 2 to 3. It fills in what earlier formats left empty, so that no other code need know of them."""

import json
from collections.abc import Callable
from functools import partial

import pyarrow as pa

from mining.config import Config
from mining.lake import schema
from mining.lake.lake import Lake
from mining.lake.log import Snapshot
from mining.lake.schema.corrections import CORRECTIONS
from mining.lake.schema.failures import FAILURES
from mining.lake.schema.pulls import PULLS
from mining.lake.schema.signatures import SIGNATURES
from mining.lake.table import Change, Table
from mining.pipeline.curate.overrides import store_replay, with_sides_followed
from mining.pipeline.upgrade.old_failures import detail_in, filled_in
from mining.records import Row

# The derived tables took the place of this folder.
_SUMMARIES = "_summaries"


def migrate(config: Config, lake: Lake) -> None:
    for spec in schema.TABLES:
        lake[spec].declare_new_columns()
    lake[CORRECTIONS].transact(partial(_rewritten, lake[CORRECTIONS], _with_examples))
    # Before the corrections get an author: only those of format 1 lack one, and that format stored no sides.
    store_replay(
        lake,
        lambda memory, corrections: with_sides_followed(
            lake, memory, [one for one in corrections if not one.made_by and one.correction_id not in memory.learnt]
        ),
    )
    titles = dict(zip(*lake[SIGNATURES].read(["signature_id", "title"]).to_pydict().values(), strict=True))
    details: dict[str, str | None] = {}

    def failure(row: Row) -> Row:
        # Only format 1 has no title. One excerpt stands for all of a signature's, as they share their detail.
        if row["title"] is None:
            signature_id = row["signature_id"]
            if signature_id not in details:
                details[signature_id] = detail_in(row["excerpt"], row["error_type"], config)
            row |= {"title": titles.get(signature_id, ""), "detail": details[signature_id]}
        return filled_in(row)

    for spec, fill in ((FAILURES, failure), (PULLS, _pull), (CORRECTIONS, _with_author)):
        lake[spec].transact(partial(_rewritten, lake[spec], fill))
    (lake.location / _SUMMARIES).delete_folder()


def _pull(row: Row) -> Row:
    """Format 1 read every source oldest first, as is now done for all but CI services."""
    purpose = "update" if row["moves_cursor"] or row["source_type"] == "files" else "backfill"
    return row | {"purpose": row["purpose"] or purpose, "is_ci": bool(row["is_ci"])}


def _with_examples(row: Row) -> Row:
    return row | {"examples": json.dumps([filled_in(example) for example in json.loads(row["examples"] or "[]")])}


def _with_author(row: Row) -> Row:
    return row | {"made_by": row["made_by"] or "someone"}


def _rewritten(table: Table, fill: Callable[[Row], Row], snapshot: Snapshot) -> Change:
    parts = (part.to_pylist() for file in snapshot.files for part in table.files.read(file))
    filled = (pa.Table.from_pylist(list(map(fill, rows)), schema=table.schema) for rows in parts)
    return list(table.files.write(filled)), snapshot.files
