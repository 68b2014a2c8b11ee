"""Gives the signatures of format 1 the hard keys of format 2, so that new failures still join their families."""

from functools import partial

from mining.lake.lake import Lake
from mining.lake.log import Snapshot
from mining.lake.schema.signatures import MEMBERS, SIGNATURES
from mining.lake.schema.spec import TableSpec
from mining.lake.table import Change
from mining.warehouse.database import reading


def migrate_signatures(lake: Lake) -> None:
    # Members take their keys from the signatures.
    for spec in (SIGNATURES, MEMBERS):
        lake[spec].transact(partial(_plan, lake, spec))


def _plan(lake: Lake, spec: TableSpec, snapshot: Snapshot) -> Change:
    with reading(lake) as database:
        database.narrow(spec, snapshot.files)
        return lake[spec].write_files(database.arrow(f"migration/{spec.name}")), snapshot.files
