"""Hands ids on when a change of rules moves failures between clusters: an id follows most of its failures."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mining.digests import digest

ID_DIGITS = 12


class Move(NamedTuple):
    """A document's failure went from one family to another. Without `is_same_error`, it only vanished there."""

    old_id: str
    new_id: str
    is_same_error: bool


@dataclass(frozen=True)
class IdHistory:
    # The id that a cluster goes by, where that is not its own.
    inherited: Mapping[str, str] = field(default_factory=dict)
    # The live id that each retired one leads to.
    retired: Mapping[str, str] = field(default_factory=dict)
    # The retired ids whose error is no longer found. They lead to what their documents show instead.
    vanished: frozenset[str] = frozenset()

    def id_of(self, cluster_id: str) -> str:
        return self.inherited.get(cluster_id, cluster_id)

    def live_id(self, family_id: str) -> str:
        return self.retired.get(family_id, family_id)


def hand_on(history: IdHistory, clusters: Iterable[str], moves: Iterable[Move], stayed: Mapping[str, int]) -> IdHistory:
    """The history after these moves. `stayed` counts each family's documents that did not come by a move."""
    flows: Counter[tuple[str, str]] = Counter()
    for move in moves:
        flows[move.old_id, move.new_id] += move.is_same_error
    for family_id in {family_id for pair in flows for family_id in pair if stayed.get(family_id)}:
        flows[family_id, family_id] += stayed[family_id]
    # Largest first; on a tie, an id stays where it is.
    ranked = sorted(flows, key=lambda pair: (-flows[pair], pair[0] != pair[1], pair))
    renamed = _matched(pair for pair in ranked if flows[pair])
    kept = set(renamed.values())
    for family_id in sorted({new_id for _, new_id in flows} - renamed.keys()):
        # What is left of a family whose id went with most of its failures needs a new one.
        fresh_id = digest("rest", family_id, *sorted(renamed), length=ID_DIGITS)
        renamed[family_id] = fresh_id if family_id in kept else family_id
    kept = set(renamed.values())
    for old_id, new_id in ranked:
        # A family with no failures left goes where its id went, else where most of them did.
        renamed.setdefault(old_id, old_id if old_id in kept else renamed[new_id])
    vanished = {old_id for old_id, _ in ranked} - {old_id for old_id, new_id in ranked if flows[old_id, new_id]}
    return _renamed(history, clusters, renamed, vanished)


def hand_on_by_estimate(history: IdHistory, flows: Mapping[tuple[str, str], int], fresh: Collection[str]) -> IdHistory:
    """The history once each family has given its id to the fresh cluster where most of its errors would go today.

    `flows` counts documents from a family to a cluster. The counts are estimates, so no family loses its id.
    """
    free = set(fresh) - history.inherited.keys() - history.retired.keys()
    taken = _matched(pair for pair in largest_flows(flows) if pair[1] in free)
    return replace(history, inherited={**history.inherited, **taken}, retired={**history.retired, **taken})


def largest_flows(flows: Mapping[tuple[str, str], int]) -> list[tuple[str, str]]:
    """Each family with the cluster that takes most of it, the largest first."""
    heirs: dict[str, str] = {}
    for family_id, cluster_id in sorted(flows, key=lambda pair: (-flows[pair], pair)):
        heirs.setdefault(family_id, cluster_id)
    return list(heirs.items())


def _matched(ranked: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The old id that each family takes. No id is taken twice."""
    taken: dict[str, str] = {}
    used: set[str] = set()
    for old_id, new_id in ranked:
        if new_id not in taken and old_id not in used:
            taken[new_id] = old_id
            used.add(old_id)
    return taken


def _renamed(
    history: IdHistory, clusters: Iterable[str], renamed: Mapping[str, str], vanished: Collection[str]
) -> IdHistory:
    now = {cluster_id: renamed.get(history.id_of(cluster_id), history.id_of(cluster_id)) for cluster_id in clusters}
    live = set(now.values())
    retiring = {old_id: new_id for old_id, new_id in renamed.items() if old_id not in live}
    gone = {old_id for old_id in retiring if old_id in vanished}
    return IdHistory(
        vanished=history.vanished | gone | {old_id for old_id, new_id in history.retired.items() if new_id in gone},
        inherited={cluster_id: family_id for cluster_id, family_id in now.items() if family_id != cluster_id},
        retired={old_id: retiring.get(new_id, new_id) for old_id, new_id in history.retired.items()} | retiring,
    )
