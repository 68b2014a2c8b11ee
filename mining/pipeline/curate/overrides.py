"""Reads and writes the table of overrides: all that the views need to know of inherited ids and corrections."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mining.families.anchors import ANCHOR_COLUMNS, WORDING_COLUMNS, Anchor, FailureFinder, wording_of
from mining.families.corrections import Correction
from mining.families.inheritance import IdHistory
from mining.families.learning import Change as SignatureChange
from mining.families.learning import learn
from mining.families.notes import family_acted_on, notes_of, why_unplaced
from mining.families.replay import Replay, sides_of
from mining.families.sides import Clusters, Member, Side, Sides
from mining.lake.lake import Lake
from mining.lake.log import Snapshot
from mining.lake.schema.corrections import CORRECTIONS, OVERRIDES
from mining.lake.schema.failures import DIAGNOSES, FAILURES
from mining.lake.schema.signatures import MEMBERS
from mining.lake.table import Change
from mining.records import Row

_MEMORY_KINDS = ("inherited", "retired", "vanished", "side", "recurs_in", "counted", "signed_again")
_REPLAYED_KINDS = ("cluster", "signature", "alias", "note", "correction")


@dataclass(frozen=True)
class Memory:
    """What past changes of rules have left. It cannot be worked out again from the other tables."""

    history: IdHistory = field(default_factory=IdHistory)
    learnt: Mapping[int, Sides] = field(default_factory=dict)
    # For a family that keeps failures of older rules: the other family that its error goes to today.
    recurs_in: Mapping[str, str] = field(default_factory=dict)
    # The batches of signature changes that `history` includes, so that a crash cannot make one count twice.
    counted: frozenset[str] = frozenset()
    # A digest of the rules for which old failures were last signed again.
    signed_again: str | None = None

    @classmethod
    def from_rows(cls, rows: Iterable[Row]) -> "Memory":
        found: dict[str, dict[str, Any]] = defaultdict(dict)
        sides: dict[str, Side] = {}
        for row in rows:
            found[row["override_kind"]][row["subject_id"]] = row["family_id"]
            if row["override_kind"] == "side":
                sides[row["subject_id"]] = Side(frozenset(row["side_signatures"]), frozenset(row["side_marks"]))
        numbers = {int(subject.partition(".")[0]) for subject in sides}
        return cls(
            IdHistory(found["inherited"], found["retired"], frozenset(found["vanished"])),
            {number: (sides[f"{number}.0"], sides[f"{number}.1"]) for number in numbers},
            found["recurs_in"],
            frozenset(found["counted"]),
            next(iter(found["signed_again"]), None),
        )

    def rows(self) -> Iterator[Row]:
        leading = {"inherited": self.history.inherited, "retired": self.history.retired, "recurs_in": self.recurs_in}
        for kind, families in leading.items():
            yield from (override(kind, subject, family_id) for subject, family_id in families.items())
        yield from (override("vanished", family_id) for family_id in self.history.vanished)
        yield from (override("counted", batch_id) for batch_id in self.counted)
        if self.signed_again:
            yield override("signed_again", self.signed_again)
        for number, sides in self.learnt.items():
            for place, side in enumerate(sides):
                columns = {"side_signatures": sorted(side.signatures), "side_marks": sorted(side.marks)}
                yield override("side", f"{number}.{place}") | columns


def override(kind: str, subject_id: str, family_id: str | None = None) -> Row:
    return dict.fromkeys(OVERRIDES.columns) | {"override_kind": kind, "subject_id": subject_id, "family_id": family_id}


def replace_overrides(lake: Lake, kinds: Collection[str], renew: Callable[[list[Row]], Iterable[Row]]) -> None:
    """Commit what `renew` makes of the rows of those kinds, unless it is the same."""
    table = lake[OVERRIDES]

    def plan(snapshot: Snapshot) -> Change:
        rows = table.read(at=snapshot).to_pylist()
        before = [row for row in rows if row["override_kind"] in kinds]
        after = list(renew(before))
        if _sorted(after) == _sorted(before):
            return (), ()
        return table.write_files([*(row for row in rows if row["override_kind"] not in kinds), *after]), snapshot.files

    table.transact(plan)


def store_replay(lake: Lake, advance: Callable[[Memory, Sequence[Correction]], Memory] | None = None) -> None:
    """Replay every correction, and commit the result in one step with whatever `advance` adds to the memory."""

    def renew(before: list[Row]) -> Iterator[Row]:
        corrections = read_corrections(lake)
        memory = Memory.from_rows(before)
        if advance:
            memory = advance(memory, corrections)
        yield from memory.rows()
        yield from _replayed_rows(replay_of(lake, corrections, memory), memory)

    replace_overrides(lake, (*_MEMORY_KINDS, *_REPLAYED_KINDS), renew)


def read_corrections(lake: Lake, at: Snapshot | None = None) -> list[Correction]:
    return [Correction.from_row(row) for row in lake[CORRECTIONS].read(at=at).sort_by("correction_id").to_pylist()]


def current_replay(lake: Lake, corrections: Sequence[Correction] | None = None) -> Replay:
    """What these corrections, or the stored ones, make of the lake as it is."""
    corrections = read_corrections(lake) if corrections is None else corrections
    memory = Memory.from_rows(lake[OVERRIDES].find("override_kind", _MEMORY_KINDS).to_pylist())
    return replay_of(lake, corrections, memory)


def replay_of(lake: Lake, corrections: Sequence[Correction], memory: Memory) -> Replay:
    sides = (side for each in corrections if each.regroups for side in sides_of(each, memory.learnt))
    signatures = {signature_id for side in sides for signature_id in side.signatures}
    clusters = lake[MEMBERS].find("signature_id", signatures, ["cluster_id"])["cluster_id"]
    return Replay(memory.history, corrections, memory.learnt, Clusters(members_with(lake, "cluster_id", clusters)))


def members_with(lake: Lake, column: str, values: Iterable[str]) -> list[Member]:
    return [Member(**row) for row in lake[MEMBERS].find(column, values, Member._fields).to_pylist()]


def with_sides_followed(
    lake: Lake, memory: Memory, corrections: Sequence[Correction], changes: Sequence[SignatureChange] = ()
) -> Memory:
    """The memory once these merges and splits have looked for their failures again, and followed the changes."""
    anchors = (anchor for each in corrections if each.regroups for anchor in (*each.anchors, *each.other_anchors))
    finder = FailureFinder(anchors_of(lake, "document_id", {anchor.document_id for anchor in anchors}))
    learnt = learn(replay_of(lake, corrections, memory), changes, finder)
    return dataclasses.replace(memory, learnt={**memory.learnt, **learnt})


def anchors_of(lake: Lake, column: str, values: Iterable[str]) -> list[Anchor]:
    """The failures whose `column` is one of `values`."""
    failures = lake[FAILURES].find(column, values, (*ANCHOR_COLUMNS, *WORDING_COLUMNS))
    texts = lake[DIAGNOSES].find("document_id", failures["document_id"], ["document_id", "text_id"]).to_pydict()
    text_ids = dict(zip(texts["document_id"], texts["text_id"], strict=True))
    return [Anchor.of(row, text_ids.get(row["document_id"]), wording_of(row)) for row in failures.to_pylist()]


def _replayed_rows(replay: Replay, memory: Memory) -> Iterator[Row]:
    yield from (override("cluster", *pair) for pair in replay.moved_clusters().items())
    yield from (override("signature", *pair) for pair in replay.moved_signatures().items())
    yield from (override("alias", *pair) for pair in replay.aliases())
    notes = notes_of(replay)
    yield from (override("note", key, key) | dataclasses.asdict(note) for key, note in notes.items())
    for correction in replay.corrections:
        if not correction.undone_at:
            row = override("correction", str(correction.correction_id), family_acted_on(replay, correction))
            yield row | {"value": why_unplaced(replay, correction, notes, memory.recurs_in)}


def _sorted(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (row["override_kind"], row["subject_id"]))
