"""The step from format 1 to 2."""

import pyarrow as pa

from mining.config import Config
from mining.lake import keys, schema
from mining.lake.lake import Lake
from mining.lake.log import Snapshot
from mining.lake.schema.documents import DOCUMENTS
from mining.lake.schema.failures import DIAGNOSES, FAILURES, JOB_LABELS
from mining.lake.table import Change, Table
from mining.pipeline.upgrade.old_corrections import migrate_corrections
from mining.pipeline.upgrade.old_signatures import migrate_signatures
from mining.pipeline.upkeep.files import rewriting, written
from mining.warehouse.database import Database


def migrate(config: Config, lake: Lake) -> None:
    """A job's key gains its workflow and shard, a zero time becomes none, and the large tables are sorted by time."""
    for spec in schema.TABLES:
        lake[spec].declare_new_columns()
    # Documents come last: until then they say what the others' old hashes were.
    for spec in (FAILURES, DIAGNOSES, JOB_LABELS, DOCUMENTS):
        _rewrite(lake, lake[spec])
    migrate_signatures(lake)
    migrate_corrections(lake)


def _rewrite(lake: Lake, table: Table) -> None:
    def plan(snapshot: Snapshot) -> Change:
        if not snapshot.files:
            return (), ()
        with rewriting(lake, table, snapshot.files) as database:
            _define_changes(database)
            return written(table, database.relation(f"migration/{table.spec.name}")), snapshot.files

    table.transact(plan)


def _define_changes(database: Database) -> None:
    jobs = database.arrow("migration/jobs")
    new_keys = pa.array(map(keys.job_key, jobs.to_pylist()), pa.string())
    database.register("job_keys", jobs.append_column("new_job_key", new_keys))
    undated = database.arrow("migration/undated", earliest=keys.EARLIEST_DATE)
    hashes = pa.array(map(keys.content_hash, undated.to_pylist()), pa.string())
    database.register("hashes", pa.table({"document_id": undated["document_id"], "content_hash": hashes}))
    database.execute("set variable earliest = $earliest", {"earliest": keys.EARLIEST_DATE})
    database.run("migration/changes")
