"""Keeps each cluster's title true of its failures, reading only the failures stored since the last time.

A cluster keeps a sample: its failures with the lowest ids. Ids are digests, so the sample is fair, and it comes out
the same in whatever order, and however often, failures are read.
"""

from collections import defaultdict
from functools import partial

import pyarrow as pa

from mining.config import Config
from mining.families.naming import set_apart, shared_title
from mining.lake import bookmarks
from mining.lake.lake import Lake
from mining.lake.log import Snapshot
from mining.lake.schema.failures import FAILURES
from mining.lake.schema.signatures import MEMBERS, SIGNATURES, TITLES
from mining.lake.table import Change
from mining.records import Row
from mining.warehouse.database import Database, reading

# A wording that a fifth of the failures have is then missed once in 7,000 times.
_SAMPLE_SIZE = 40
# Causes are what is ranked, so they come first in a sample, and alone make the title.
_OF_A_CAUSE = "0"
_TITLED = bookmarks.Bookmark("titled")


def update_titles(config: Config, *, redo: bool = False) -> None:
    """Run once after all grouping. With `redo` it starts afresh, since failures may have changed their clusters."""
    lake = Lake.open(config.location)
    with reading(lake, [SIGNATURES, FAILURES, MEMBERS]) as database:
        files = database.snapshot(FAILURES).files
        unread = files if redo else bookmarks.unread(lake, _TITLED, files)
        if not unread:
            return
        database.narrow(FAILURES, unread)
        found = {row["cluster_id"]: row for row in database.rows("titles/samples", size=_SAMPLE_SIZE)}
        are_all_grouped = found.pop(None, None) is None
        lake[TITLES].transact(partial(_plan, database, found, redo))
    if are_all_grouped:
        bookmarks.mark_read(lake, _TITLED, files)


def _plan(database: Database, found: dict[str, Row], redo: bool, snapshot: Snapshot) -> Change:
    table = database.lake[TITLES]
    if redo:
        return table.write_files(_changed_rows(database, found, Snapshot(None, ()))), snapshot.files
    rows = _changed_rows(database, found, snapshot)
    return table.replacing(snapshot, "cluster_id", [row["cluster_id"] for row in rows], rows)


def _changed_rows(database: Database, found: dict[str, Row], before: Snapshot) -> list[Row]:
    table = database.lake[TITLES]
    stored = {row["cluster_id"]: row for row in table.find("cluster_id", found, at=before).to_pylist()}
    rows = [_with_sample(new, stored.get(cluster_id)) for cluster_id, new in found.items()]
    rows = [row for row in rows if row != stored.get(row["cluster_id"])]
    retitled = [row for row in rows if row["title"] is None]
    others = table.find("shared_title", {row["shared_title"] for row in retitled}, at=before).to_pylist()
    moved = {row["cluster_id"] for row in retitled}
    _give_distinct_titles(database, retitled, [row for row in others if row["cluster_id"] not in moved])
    return rows


def _with_sample(new: Row, stored: Row | None) -> Row:
    """The cluster's row. It has no title yet if the sample changes what its failures share."""
    titles = dict(zip(stored["sample_ids"], stored["sample_titles"], strict=True)) if stored else {}
    titles.update(new["sample"])
    ids = sorted(titles)[:_SAMPLE_SIZE]
    sample = [titles[sample_id] for sample_id in ids]
    causes = [titles[sample_id] for sample_id in ids if sample_id.startswith(_OF_A_CAUSE)]
    shared = stored["shared_title"] if stored and sample == stored["sample_titles"] else shared_title(causes or sample)
    return {
        "cluster_id": new["cluster_id"],
        "hard_key": new["hard_key"],
        "title": stored["title"] if stored and stored["shared_title"] == shared else None,
        "shared_title": shared,
        "sample_ids": ids,
        "sample_titles": sample,
    }


def _give_distinct_titles(database: Database, retitled: list[Row], unchanged: list[Row]) -> None:
    """Of one hard key's clusters with one title, the first keeps it as it is."""
    namesakes: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in (*unchanged, *retitled):
        namesakes[row["hard_key"], row["shared_title"]].append(row)
    contested = [row["cluster_id"] for rows in namesakes.values() if len(rows) > 1 for row in rows]
    terms: dict[str, list[str]] = defaultdict(list)
    if contested:
        database.register("clusters", pa.table({"cluster_id": contested}))
        terms.update(database.run("titles/founders").fetchall())
    for (_, title), rows in namesakes.items():
        taken: set[str] = set()
        for row in rows:
            own = terms[row["cluster_id"]]
            row["title"] = row["title"] or (
                title if row is rows[0] else set_apart(title, row["cluster_id"], own, taken)
            )
            taken.update(own)
