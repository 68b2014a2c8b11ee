"""Puts new signatures into families. Hard keys are independent, so any set of them is a unit of work."""

import importlib
from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from mining import dates
from mining.config import Config
from mining.families.grouping import group
from mining.lake.lake import Lake
from mining.lake.log import Snapshot
from mining.lake.schema.signatures import MEMBERS, SIGNATURES
from mining.lake.table import Change
from mining.warehouse.database import reading

_COMPARED_COLUMNS = ("signature_id", "hard_key", "headline", "signature_frames", "terms", "weights")


def load_grouping() -> None:
    """Import scikit-learn ahead of need, as while workers extract. It takes a second."""
    importlib.import_module("mining.families.tfidf")


def ungrouped_signatures(lake: Lake) -> dict[str, list[str]]:
    """The ids under each hard key, in the fixed order that grouping takes them in."""
    by_key: dict[str, list[str]] = {}
    with reading(lake) as database:
        for hard_key, signature_id in database.run("pending/signatures").fetchall():
            by_key.setdefault(hard_key, []).append(signature_id)
    return by_key


def plan_grouping(config: Config, *, tasks: int = 2) -> list[list[str]]:
    """The hard keys that have new signatures, dealt into at most `tasks` buckets of like size."""
    pending = ungrouped_signatures(Lake.open(config.location))
    largest_first = sorted(pending, key=lambda hard_key: -len(pending[hard_key]))
    return [largest_first[start::tasks] for start in range(min(tasks, len(pending)))]


def group_keys(config: Config, hard_keys: Sequence[str] | None = None) -> int:
    """Group the new signatures of these keys, or of all, in one commit. Gives the number of families founded."""
    lake = Lake.open(config.location)
    pending = ungrouped_signatures(lake)
    if hard_keys is not None:
        pending = {hard_key: pending[hard_key] for hard_key in hard_keys if hard_key in pending}
    return group_signatures(lake, pending)


def group_signatures(lake: Lake, pending: Mapping[str, Sequence[str]]) -> int:
    """As `group_keys`, for the ids of stored signatures under each hard key, in the order given."""
    if not pending:
        return 0
    ids = pa.array([signature_id for of_key in pending.values() for signature_id in of_key], pa.string())
    stored = lake[SIGNATURES].find("signature_id", ids)
    wanted = stored.take(pc.index_in(ids, stored["signature_id"].combine_chunks()))
    founded = 0

    def plan(snapshot: Snapshot) -> Change:
        nonlocal founded
        known = known_signatures(lake, list(pending), snapshot)
        # Another run may have grouped some of them meanwhile.
        new = wanted.filter(pc.invert(pc.is_in(wanted["signature_id"], known["signature_id"].combine_chunks())))
        members = group(known, new).append_column("title", new["title"])
        founded = members["nearest_signature_id"].null_count
        return lake[MEMBERS].write_files(members.append_column("stored_at", pa.repeat(dates.now(), len(new)))), ()

    lake[MEMBERS].transact(plan)
    return founded


def known_signatures(lake: Lake, hard_keys: Sequence[str], at: Snapshot | None = None) -> pa.Table:
    """The grouped signatures of these keys with their clusters, sorted by id."""
    members = lake[MEMBERS].find("hard_key", hard_keys, ["signature_id", "cluster_id"], at)
    known = lake[SIGNATURES].find("signature_id", members["signature_id"], _COMPARED_COLUMNS)
    positions = pc.index_in(known["signature_id"], members["signature_id"].combine_chunks())
    return known.append_column("cluster_id", members["cluster_id"].take(positions)).sort_by("signature_id")
