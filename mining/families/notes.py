"""What people have said of each family, and which of their corrections no longer take effect."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from mining.families.corrections import Correction
from mining.families.replay import Replay


@dataclass
class Note:
    """The fields are the lake's columns."""

    title: str | None = None
    split_title: str | None = None
    split_by: str | None = None
    is_muted: bool = False
    muted_until: datetime | None = None
    owner: str | None = None
    tickets: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    resolved_at: datetime | None = None
    resolved_by: str | None = None
    resolved_commit: str | None = None


def notes_of(replay: Replay) -> dict[str, Note]:
    """By live id. A family's own title and owner win over those of the families that joined it."""
    notes: dict[str, Note] = defaultdict(Note)
    in_force = [correction for correction in replay.corrections if not correction.undone_at]
    # What was split off was only a part, so its title and owner do not describe the whole that it went back to.
    parts = {one.other_family_id for one in replay.corrections if one.action == "split" and one.undone_at}
    made = [(family_id, correction) for correction in in_force for family_id in correction.family_ids]
    for family_id, correction in sorted(made, key=lambda pair: replay.live_id(pair[0]) == pair[0]):
        note, is_own = notes[replay.live_id(family_id)], replay.live_id(family_id) == family_id
        if correction.action == "rename" and family_id not in parts:
            note.title = correction.value
        elif correction.action == "assign" and family_id not in parts:
            note.owner = correction.value
        elif correction.action == "link" and correction.value not in note.tickets:
            note.tickets.append(str(correction.value))
        # Neither of the next two is inherited: a family must not silence the one that it joins.
        elif correction.action == "mute" and is_own:
            note.is_muted, note.muted_until = True, correction.muted_until
        elif correction.action == "resolve" and is_own:
            note.resolved_at, note.resolved_by = correction.stored_at, correction.made_by
            note.resolved_commit = correction.value
    for correction in in_force:
        if correction.action == "note":
            said = f"{correction.stored_at:%Y-%m-%d} {correction.made_by}: {correction.value}"
            notes[replay.live_id(correction.family_id)].notes.append(said)
    for split in replay.splits:
        if replay.live_id(split.target) == split.target:
            notes[split.target].split_title = split.correction.split_title
            notes[split.target].split_by = split.correction.value
    return dict(notes)


def family_acted_on(replay: Replay, correction: Correction) -> str:
    """The live family that must have failures for the correction to do anything."""
    return replay.live_id(str(correction.other_family_id) if correction.action == "split" else correction.family_id)


def why_unplaced(
    replay: Replay, correction: Correction, notes: Mapping[str, Note], recurs_in: Mapping[str, str]
) -> str | None:
    """`recurs_in` has, for a family that kept its old failures, the other family that its error goes to today."""
    family_id = replay.live_id(correction.family_id)
    if correction.action == "split":
        (split,) = (split for split in replay.splits if split.correction is correction)
        wordings = {anchor.wording for anchor in correction.other_anchors}
        if split.shared and "" not in wordings and wordings <= split.staying.marks:
            return f"new rules cannot tell the two families apart, so later failures stay in {family_id}"
        return None
    if correction.action == "merge" and replay.live_id(str(correction.other_family_id)) != family_id:
        return "under new rules it would join two families that were split on purpose"
    if replay.history.live_id(correction.family_id) != correction.family_id != family_id:
        note = notes[family_id]
        if correction.action == "mute" and not note.is_muted:
            return f"new rules joined it to {family_id}, which is not muted"
        if correction.action == "resolve" and not note.resolved_at:
            return f"new rules joined it to {family_id}, which is not resolved"
    for side in filter(None, (correction.family_id, correction.other_family_id)):
        if (other := recurs_in.get(replay.history.live_id(side))) and replay.live_id(other) != family_id:
            return f"under new rules its error goes to {replay.live_id(other)}; merge them if they are the same failure"
    return None
