"""Cuts the documents that are left to mine into batches. It loads no rules, so that an idle run starts at once."""

from dataclasses import dataclass, field
from typing import TypedDict

from mining.config import Config
from mining.lake import bookmarks
from mining.lake.lake import Lake
from mining.pipeline.mine.outdated import mark_outdated
from mining.pipeline.mine.pending import unmined_documents

# A batch's cost is counted in bytes of text, with this much more for each document.
_DOCUMENT_COST = 20_000
# Below the least, starting a worker costs more than it saves. The most bounds what a kill loses.
_LEAST_BATCH_COST = 24 * 2**20
_MOST_BATCH_COST = 128 * 2**20
_BATCHES_A_WORKER = 3
# Airflow maps a task over at most 1,024 items.
_MOST_BATCHES = 1000


class Batch(TypedDict):
    """The documents to mine between two positions, both included. It survives a trip through JSON."""

    first_time: int
    first_id: str
    last_time: int
    last_id: str
    documents: int
    redo: bool


@dataclass
class Extracted:
    documents: int = 0
    failures: int = 0
    failures_left_out: int = 0
    # One line for each document that could not be mined. It stays pending.
    problems: list[str] = field(default_factory=list)


def plan_extraction(config: Config, *, redo: bool = False, workers: int = 2, after: Batch | None = None) -> list[Batch]:
    """Batches of documents that were stored together, so that each reads little text but its own."""
    lake = Lake.open(config.location)
    if not after:
        mark_outdated(lake, config.limits)
    if redo:
        bookmarks.forget(lake, bookmarks.MINED)
    # A space sorts before any character of an id, so this is the very next position.
    first = (after["last_time"], after["last_id"] + " ") if after else (0, "")
    pending = unmined_documents(lake, redo=redo, first=first)
    total = sum(size + _DOCUMENT_COST for _, size in pending)
    even_share = min(max(total / (workers * _BATCHES_A_WORKER), _LEAST_BATCH_COST), _MOST_BATCH_COST)
    count = min(max(round(total / even_share), 1), _MOST_BATCHES)
    batches: dict[int, Batch] = {}
    cost = 0
    for (time, document_id), size in pending:
        started = Batch(first_time=time, first_id=document_id, last_time=0, last_id="", documents=0, redo=redo)
        batch = batches.setdefault(cost * count // total, started)
        batch["last_time"], batch["last_id"] = time, document_id
        batch["documents"] += 1
        cost += size + _DOCUMENT_COST
    return list(batches.values())
