"""Refuses a correction that contradicts those in force, and says which one to undo."""

from collections.abc import Sequence

from mining.errors import UsageError
from mining.families.corrections import Correction
from mining.families.notes import Note, notes_of
from mining.families.replay import Replay


def check_new(new: Correction, replay: Replay) -> None:
    """`replay` is that of all earlier corrections."""
    if new.action == "merge":
        _check_merge(new, replay)
    elif new.action == "split":
        _check_split(new, replay)
    else:
        _check_note(new, replay)


def check_undo(correction_id: int, corrections: Sequence[Correction]) -> Correction:
    """The correction with that number, if it can be undone."""
    undoing = next((correction for correction in corrections if correction.correction_id == correction_id), None)
    if undoing is None:
        latest = f"the latest is {corrections[-1].correction_id}" if corrections else "none has been made"
        raise UsageError(f"there is no correction {correction_id}; {latest}")
    if undoing.undone_at:
        raise UsageError(f"correction {correction_id} is undone already")
    for later in corrections:
        builds_on_it = undoing.other_family_id in (later.family_id, later.other_family_id) and later is not undoing
        if undoing.action == "split" and later.regroups and builds_on_it:
            raise UsageError(f"the family that it split off is part of a later {later.action}: {_undo(later)} first")
    return undoing


def _check_merge(merge: Correction, replay: Replay) -> None:
    first, second = merge.family_id, str(merge.other_family_id)
    if replay.live_id(first) == replay.live_id(second):
        raise UsageError(f"both ids name the family {replay.live_id(first)} already")
    if split := replay.split_between(first, second):
        raise UsageError(f"{first} and {second} were split on purpose; to join them again, {_undo(split)}")


def _check_split(split: Correction, replay: Replay) -> None:
    staying, leaving = (side.signatures for side in replay.sides(split))
    for merge in replay.corrections:
        if merge.regroups and merge.action == "merge" and not split.condition:
            sides = [side.signatures & (staying | leaving) for side in replay.sides(merge)]
            if all(sides) and any(side <= leaving and not other & leaving for side, other in (sides, sides[::-1])):
                raise UsageError(f"that would part two families that were merged on purpose; instead, {_undo(merge)}")


def _check_note(correction: Correction, replay: Replay) -> None:
    known = notes_of(replay)
    notes = [known.get(replay.live_id(family_id), Note()) for family_id in correction.family_ids]
    if correction.action == "mute" and all(one.is_muted and one.muted_until == correction.muted_until for one in notes):
        raise UsageError(f"{correction.family_id} is muted already")
    if correction.action == "link" and correction.value in notes[0].tickets:
        raise UsageError(f"{correction.family_id} is linked to {correction.value} already")


def _undo(correction: Correction) -> str:
    return f"undo correction {correction.correction_id}"
