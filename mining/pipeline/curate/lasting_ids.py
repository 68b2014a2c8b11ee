"""Hands families' ids, and the sides of merges and splits, on to the signatures of new rules."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from mining import dates
from mining.config import Config
from mining.digests import digest
from mining.families.anchors import Anchor, FailureFinder
from mining.families.corrections import Correction, Example
from mining.families.inheritance import IdHistory, Move, hand_on, hand_on_by_estimate, largest_flows
from mining.lake.lake import Lake
from mining.lake.schema.corrections import OVERRIDES, SIGNATURE_CHANGES, SPLIT_FAILURES
from mining.lake.schema.failures import FAILURES
from mining.lake.schema.signatures import MEMBERS
from mining.pipeline.curate.examples import EXAMPLE_COLUMNS, sign_again
from mining.pipeline.curate.overrides import Memory, anchors_of, members_with, store_replay, with_sides_followed
from mining.pipeline.rules import rules_hash
from mining.warehouse.database import Database, reading

_TABLES = (MEMBERS, SIGNATURE_CHANGES, FAILURES, OVERRIDES, SPLIT_FAILURES)


def hand_on_ids(config: Config, lake: Lake) -> None:
    """Replay the corrections, after following any change of rules. Without one, no failure is read."""
    rules = rules_hash(config)

    def advance(memory: Memory, corrections: Sequence[Correction]) -> Memory:
        waiting = set(lake[SIGNATURE_CHANGES].read(["batch_id"])["batch_id"].unique().to_pylist())
        memory = dataclasses.replace(memory, counted=memory.counted & waiting)
        if waiting - memory.counted:
            memory = _after_mining_again(lake, rules, memory, corrections, waiting - memory.counted)
        kept = [
            one for each in corrections if not each.undone_at for one in each.examples if one["rules_hash"] != rules
        ]
        due = digest(rules, *sorted({example["signature_id"] for example in kept}))
        if memory.signed_again != due:
            memory = _after_signing_again(config, lake, memory, corrections, kept)
        return dataclasses.replace(memory, signed_again=due)

    store_replay(lake, advance)
    counted = lake[OVERRIDES].find("override_kind", ["counted"], ["subject_id"])["subject_id"]
    lake[SIGNATURE_CHANGES].replace("batch_id", counted)


def _after_mining_again(
    lake: Lake, rules: str, memory: Memory, corrections: Sequence[Correction], waiting: set[str]
) -> Memory:
    with reading(lake, _TABLES) as database:
        ready = waiting & {row["batch_id"] for row in database.rows("families/ready_batches")}
        if not ready:
            return memory
        history = _handed_on(database, memory.history, sorted(ready), rules)
        changes = database.run("families/changed_signatures", batches=sorted(ready)).fetchall()
    memory = dataclasses.replace(memory, history=history, counted=memory.counted | ready, signed_again=None)
    return with_sides_followed(lake, memory, corrections, changes)


def _handed_on(database: Database, history: IdHistory, batches: list[str], rules: str) -> IdHistory:
    stayed: Counter[str] = Counter()
    clusters = database.rows("families/cluster_sizes", batches=batches, rules_hash=rules)
    for row in clusters:
        stayed[history.id_of(row["cluster_id"])] += row["stayed"]
    alive = {history.id_of(row["cluster_id"]) for row in clusters if row["has_failures"]}
    moves = [
        Move(history.id_of(old), history.id_of(new), is_same_error)
        for old, new, is_same_error, _ in database.run("families/moves", batches=batches).fetchall()
        if is_same_error or history.id_of(old) not in alive
    ]
    return hand_on(history, (row["cluster_id"] for row in clusters), moves, stayed)


def _after_signing_again(
    config: Config, lake: Lake, memory: Memory, corrections: Sequence[Correction], kept: Sequence[Example]
) -> Memory:
    """Failures that were not mined again keep their signatures, so their errors would come back as new families."""
    with reading(lake, _TABLES) as database:
        signatures = database.rows("families/signature_ages", rules_hash=rules_hash(config))
    documents = {row["signature_id"]: row["documents"] for row in signatures}
    old = [row["failure_id"] for row in signatures if row["failure_id"]]
    examples = [*_lost(lake, kept, documents), *lake[FAILURES].find("failure_id", old, EXAMPLE_COLUMNS).to_pylist()]
    if not examples:
        return dataclasses.replace(memory, recurs_in={})
    changes = sign_again(config, lake, examples)
    memory = _with_ids_lent(lake, memory, changes, dict.fromkeys(changes, 1) | documents)
    return with_sides_followed(lake, memory, corrections, list(changes.items()))


def _with_ids_lent(lake: Lake, memory: Memory, changes: Mapping[str, str], documents: Mapping[str, int]) -> Memory:
    members = {
        member.signature_id: member for member in members_with(lake, "signature_id", {*documents, *changes.values()})
    }
    changed_at = max((members[old].stored_at for old in changes if old in members), default=dates.now())
    reached = members_with(lake, "cluster_id", {members[new].cluster_id for new in changes.values()})
    fresh = {one.cluster_id for one in reached if one.nearest_signature_id is None and one.stored_at > changed_at}
    split_off = lake[OVERRIDES].find("override_kind", ["signature"], ["subject_id"])["subject_id"].to_pylist()
    flows: Counter[tuple[str, str]] = Counter()
    for signature_id in sorted((documents.keys() & members.keys()) - set(split_off)):
        cluster_id = members[signature_id].cluster_id
        if cluster_id not in fresh and cluster_id not in memory.history.vanished:
            today = members[changes.get(signature_id, signature_id)]
            flows[memory.history.id_of(cluster_id), today.cluster_id] += documents[signature_id]
    history = hand_on_by_estimate(memory.history, flows, fresh)
    heirs = {family_id: history.id_of(cluster_id) for family_id, cluster_id in largest_flows(flows)}
    recurs_in = {family_id: heir for family_id, heir in heirs.items() if heir != family_id}
    return dataclasses.replace(memory, history=history, recurs_in=recurs_in)


def _lost(lake: Lake, examples: Sequence[Example], present: Collection[str]) -> list[Example]:
    """The corrections' examples whose failures are in the lake no more, under any signature."""
    gone = [example for example in examples if example["signature_id"] not in present]
    finder = FailureFinder(anchors_of(lake, "document_id", {example["anchor"]["document_id"] for example in gone}))
    return [example for example in gone if not finder.find(Anchor(**example["anchor"]))]
