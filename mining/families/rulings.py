"""Replays people's corrections over what grouping found. The result is all that the views need to know of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from mining.families.anchors import Anchor, FailureFinder
from mining.families.corrections import Correction
from mining.families.inheritance import Lineage


class Member(NamedTuple):
    signature_id: str
    cluster_id: str
    nearest_signature_id: str | None
    stored_at: datetime


@dataclass
class Note:
    title: str | None = None
    is_muted: bool = False
    owner: str | None = None
    tickets: list[str] = field(default_factory=list)


class Rulings:
    """Which family each failure is in, once inherited ids and every correction in force are applied."""

    def __init__(
        self, members: Iterable[Member], lineage: Lineage, corrections: Sequence[Correction], finder: FailureFinder
    ) -> None:
        self._members = {member.signature_id: member for member in members}
        self._lineage = lineage
        self._finder = finder
        self._corrections = sorted(corrections, key=lambda correction: correction.correction_id)
        self._split_signatures: dict[str, str] = {}
        self._split_failures: dict[str, str] = {}
        self._merged: dict[str, str] = {}
        self._splits: list[tuple[Correction, set[str]]] = []
        self._joined_by: dict[str | None, list[Member]] = defaultdict(list)
        for member in self._members.values():
            self._joined_by[member.nearest_signature_id].append(member)
        self._founded = {founder.cluster_id: founder.stored_at for founder in self._joined_by[None]}
        for correction in self._corrections:
            self._apply(correction)

    def live_id(self, family_id: str) -> str:
        family_id = self._lineage.live_id(family_id)
        while family_id in self._merged:
            family_id = self._merged[family_id]
        return family_id

    def split_between(self, first_id: str, second_id: str) -> Correction | None:
        """The split that keeps these two families apart, if there is one."""
        pair = {self.live_id(first_id), self.live_id(second_id)}
        for split, rest in self._splits:
            parted = self.live_id(str(split.other_family_id))
            if parted in pair and (pair - {parted}) & set(map(self.live_id, rest)):
                return split
        return None

    def signatures_now(self, anchors: Iterable[Anchor]) -> set[str]:
        """The grouped signatures that the anchored failures have today."""
        return {failure.signature_id for failure in self._found(anchors)}

    def assignments(self) -> Iterator[tuple[str, str, str]]:
        """Each (ruling, subject, family) that overrules grouping. None leads on to another."""
        for cluster_id in self._founded:
            if (family_id := self.live_id(self._lineage.id_of(cluster_id))) != cluster_id:
                yield "cluster", cluster_id, family_id
        for ruling, moved in (("signature", self._split_signatures), ("failure", self._split_failures)):
            yield from ((ruling, subject, self.live_id(family_id)) for subject, family_id in moved.items())
        yield from (("alias", old_id, self.live_id(old_id)) for old_id in {*self._lineage.retired, *self._merged})

    def notes(self) -> dict[str, Note]:
        """What people said of each live family. Its own notes win over those of families merged into it."""
        notes: dict[str, Note] = defaultdict(Note)
        in_force = [c for c in self._corrections if not c.undone_at and c.action not in ("merge", "split")]
        for correction in sorted(in_force, key=self._is_on_live_family):
            note = notes[self.live_id(correction.family_id)]
            if correction.action == "rename":
                note.title = correction.value
            elif correction.action == "assign":
                note.owner = correction.value
            elif correction.action == "link" and correction.value not in note.tickets:
                note.tickets.append(str(correction.value))
            elif correction.action == "mute" and self._is_on_live_family(correction):
                # Never inherited: a muted family must not silence the one that it joins.
                note.is_muted = True
        return dict(notes)

    def _is_on_live_family(self, correction: Correction) -> bool:
        return self.live_id(correction.family_id) == correction.family_id

    def _apply(self, correction: Correction) -> None:
        if correction.action == "split" and correction.undone_at:
            # The id that it gave out may be in a ticket by now.
            self._merged[str(correction.other_family_id)] = self.live_id(correction.family_id)
        elif correction.action == "split":
            self._split(correction)
        elif correction.action == "merge" and not correction.undone_at:
            self._merge(correction)

    def _merge(self, merge: Correction) -> None:
        # Later rules may have broken either side into new families; those belong to it too.
        reached = {self._family_of(failure) for failure in self._found((*merge.anchors, *merge.other_anchors))}
        parts = [part for part in sorted(reached) if self._founded.get(part, merge.stored_at) > merge.stored_at]
        for family_id in (str(merge.other_family_id), *parts):
            kept, joining = self.live_id(merge.family_id), self.live_id(family_id)
            if kept != joining and not self.split_between(kept, joining):
                self._merged[joining] = kept

    def _split(self, split: Correction) -> None:
        new_id = str(split.other_family_id)
        staying = self.signatures_now(split.anchors)
        leaving = {anchor.signature_id for anchor in split.other_anchors} | self.signatures_now(split.other_anchors)
        self._split_signatures |= dict.fromkeys(self._with_followers(leaving - staying, staying, split), new_id)
        # Later rules may give both sides one signature. The very failures that were split off still stay apart.
        self._split_failures |= {
            failure.failure_id: new_id
            for failure in self._found(split.other_anchors)
            if failure.signature_id in staying
        }
        self._splits.append((split, {split.family_id, *map(self._family_of, self._found(split.anchors))}))

    def _with_followers(self, leaving: set[str], staying: set[str], split: Correction) -> set[str]:
        """Those signatures, and the ones that grouping has attached to them since the split."""
        reached, waiting = set(leaving), list(leaving)
        while waiting:
            for member in self._joined_by.get(waiting.pop(), ()):
                is_new = member.stored_at > split.stored_at and member.signature_id not in staying
                if is_new and member.signature_id not in reached:
                    reached.add(member.signature_id)
                    waiting.append(member.signature_id)
        return reached

    def _found(self, anchors: Iterable[Anchor]) -> list[Anchor]:
        found = map(self._finder.find, anchors)
        return [failure for failure in found if failure and failure.signature_id in self._members]

    def _family_of(self, failure: Anchor) -> str:
        moved = self._split_failures.get(failure.failure_id) or self._split_signatures.get(failure.signature_id)
        return self.live_id(moved or self._lineage.id_of(self._members[failure.signature_id].cluster_id))


def lineage_in(rows: Sequence[Mapping[str, str]]) -> Lineage:
    """The lineage that rows of the rulings table record."""
    inherited, retired = (
        {row["subject_id"]: row["family_id"] for row in rows if row["ruling"] == ruling}
        for ruling in ("inherit", "retired")
    )
    return Lineage(inherited, retired)
