"""The step from format 2 to 3. It fills in what earlier formats left empty, so that no other code need know of them."""

from functools import partial

from mining.config import Config
from mining.lake import schema
from mining.lake.lake import Lake
from mining.lake.log import Snapshot
from mining.lake.schema.corrections import CORRECTIONS
from mining.lake.schema.failures import FAILURES
from mining.lake.schema.pulls import PULLS
from mining.lake.schema.spec import TableSpec
from mining.lake.table import Change
from mining.pipeline.curate.overrides import store_replay, with_sides_followed
from mining.pipeline.upkeep.files import rewriting, written

# The derived tables took the place of this folder.
_SUMMARIES = "_summaries"


def migrate(config: Config, lake: Lake) -> None:
    for spec in schema.TABLES:
        lake[spec].declare_new_columns()
    # Before the corrections get an author: only those of format 1 lack one, and that format stored no sides.
    store_replay(
        lake,
        lambda memory, corrections: with_sides_followed(
            lake, memory, [one for one in corrections if not one.made_by and one.correction_id not in memory.learnt]
        ),
    )
    for spec, column in ((FAILURES, "title"), (PULLS, "purpose"), (CORRECTIONS, "made_by")):
        lake[spec].transact(partial(_filled_in, lake, spec, column))
    (lake.location / _SUMMARIES).delete_folder()


def _filled_in(lake: Lake, spec: TableSpec, column: str, snapshot: Snapshot) -> Change:
    """Only the files in which `column` has a gap are written again."""
    table = lake[spec]
    files = [
        file for file in snapshot.files if any(rows[column].null_count for rows in table.files.read(file, [column]))
    ]
    if not files:
        return (), ()
    with rewriting(lake, table, files) as database:
        return written(table, database.relation(f"migration/filled_{spec.name}")), files
