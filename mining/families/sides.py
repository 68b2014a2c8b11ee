"""The two sides of a merge or split, as they are known under every set of rules so far.

A merge's sides are the two families that it joined. A split's are the failures that stayed and those that left.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from mining.families.anchors import Anchor


@dataclass(frozen=True)
class Side:
    signatures: frozenset[str] = frozenset()
    # Ids and wordings of its failures. They decide where new rules have given both sides of a split one signature.
    marks: frozenset[str] = frozenset()

    @classmethod
    def of(cls, anchors: Iterable[Anchor]) -> "Side":
        found = list(anchors)
        return cls(frozenset(one.signature_id for one in found), frozenset(one.wording for one in found if one.wording))

    def __or__(self, other: "Side") -> "Side":
        return Side(self.signatures | other.signatures, self.marks | other.marks)


# What `family_id` had, and what `other_family_id` had.
Sides = tuple[Side, Side]


class Member(NamedTuple):
    signature_id: str
    cluster_id: str
    nearest_signature_id: str | None
    stored_at: datetime


class Clusters:
    """Some whole clusters."""

    def __init__(self, members: Iterable[Member]) -> None:
        self.members = {member.signature_id: member for member in members}
        self._joined_by: dict[str | None, list[Member]] = defaultdict(list)
        for member in self.members.values():
            self._joined_by[member.nearest_signature_id].append(member)
        self._founded = {founder.cluster_id: founder.stored_at for founder in self._joined_by[None]}

    def holding(self, signatures: Iterable[str]) -> set[str]:
        return {self.members[each].cluster_id for each in signatures if each in self.members}

    def signatures_in(self, clusters: set[str]) -> set[str]:
        return {member.signature_id for member in self.members.values() if member.cluster_id in clusters}

    def is_younger(self, cluster_id: str, moment: datetime) -> bool:
        return self._founded.get(cluster_id, moment) > moment

    def with_followers(self, leaving: Iterable[str], staying: frozenset[str], since: datetime) -> set[str]:
        """Those signatures, and the ones that grouping has attached to them since."""
        reached = set(leaving)
        waiting = list(reached)
        while waiting:
            for member in self._joined_by.get(waiting.pop(), ()):
                if (
                    member.stored_at > since
                    and member.signature_id not in staying
                    and member.signature_id not in reached
                ):
                    reached.add(member.signature_id)
                    waiting.append(member.signature_id)
        return reached
