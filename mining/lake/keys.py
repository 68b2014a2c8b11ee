"""What a stored document derives from its own fields. A change here is a change of the lake's format."""

import dataclasses
import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from mining.digests import digest
from mining.records import Document

FIELDS = tuple(field.name for field in dataclasses.fields(Document) if field.name not in ("text", "file_stamp"))
# For a time that was never set, Go writes year 1 and others 1970. A zone can move either by a day.
EARLIEST_DATE = datetime(1971, 1, 1, tzinfo=UTC)


def real_date(moment: datetime | None) -> datetime | None:
    return moment if moment and moment.year >= EARLIEST_DATE.year else None


def job_key(row: Mapping[str, Any]) -> str | None:
    """What the attempts of the same job share."""
    if row["kind"] != "ci_job" or not (row["job_name"] or row["runner_labels"]):
        return None
    name, shard = row["job_name"] or "", row["shard"] or ""
    # "test 2/5" is one job whether or not its shard is also given apart.
    own_shard = "" if "/" in shard and shard in name else shard
    return digest(row["project"], row["workflow"] or "", name, own_shard, *sorted(row["runner_labels"] or ()))


def content_hash(row: Mapping[str, Any]) -> str:
    # Only what is set, by name, so that a field added later changes no stored hash.
    fields = {name: row[name] for name in (*FIELDS, "text_id") if row[name] not in (None, (), [])}
    return digest(json.dumps(fields, sort_keys=True, default=lambda moment: moment.timestamp()))
