"""Rows of the tables that overrule grouping, for tests that write a lake by hand, and readers of them."""

from mining.config import load_config
from mining.lake.lake import Lake
from mining.lake.schema.corrections import OVERRIDES, SPLIT_FAILURES
from mining.warehouse import catalog
from mining.warehouse.database import reading, rows_of


def override(kind, subject, family=None, **columns):
    """The table and the row that put a cluster, signature or failure in a family, or hold an alias or a note."""
    if kind == "failure":
        return SPLIT_FAILURES, {"failure_id": subject, "family_id": family, **columns}
    return OVERRIDES, {"override_kind": kind, "subject_id": subject, "family_id": family, **columns}


def rows(query):
    """From ./lake. Several times quicker than the `sql` command, which first looks for a build."""
    with reading(Lake.open(load_config().location)) as database:
        return rows_of(database.execute(query))


def primaries(column):
    found = rows(f"select external_id, {column} from internal.placed_failures where is_primary")
    return {row["external_id"]: row[column] for row in found}


def families():
    """The family of each document's primary failure."""
    return primaries("family_id")


def noted(family_id):
    (row,) = rows(f"from internal.family_notes where family_id = '{family_id}'")
    return row


def unplaced():
    """Why each correction that has no effect has none, by its number."""
    return {row["correction_id"]: row["reason"] for row in rows(catalog.statement("status/unplaced_corrections"))}
