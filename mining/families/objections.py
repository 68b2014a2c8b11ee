"""Refuses a correction that contradicts those in force, and says which one to undo."""

from collections.abc import Sequence

from mining.errors import UsageError
from mining.families.corrections import Correction
from mining.families.rulings import Rulings


def check_new(new: Correction, earlier: Sequence[Correction], rulings: Rulings) -> None:
    in_force = [correction for correction in earlier if not correction.undone_at]
    if new.action == "merge":
        _check_merge(new, rulings)
    elif new.action == "split":
        _check_split(new, in_force, rulings)
    else:
        _check_note(new, rulings)


def check_undo(correction_id: int, corrections: Sequence[Correction]) -> Correction:
    """The correction with that number, if it can be undone."""
    undoing = next((correction for correction in corrections if correction.correction_id == correction_id), None)
    if undoing is None:
        raise UsageError(f"there is no correction {correction_id}; `failmine family list` shows them")
    if undoing.undone_at:
        raise UsageError(f"correction {correction_id} is undone already")
    for later in corrections:
        builds_on_it = undoing.other_family_id in (later.family_id, later.other_family_id) and later is not undoing
        if undoing.action == "split" and later.other_family_id and builds_on_it and not later.undone_at:
            raise UsageError(f"the family that it split off is part of a later {later.action}: {_undo(later)} first")
    return undoing


def _check_merge(merge: Correction, rulings: Rulings) -> None:
    first, second = merge.family_id, str(merge.other_family_id)
    if rulings.live_id(first) == rulings.live_id(second):
        raise UsageError(f"both ids name the family {rulings.live_id(first)} already")
    if split := rulings.split_between(first, second):
        raise UsageError(f"{first} and {second} were split on purpose; to join them again, {_undo(split)}")


def _check_split(split: Correction, in_force: Sequence[Correction], rulings: Rulings) -> None:
    if not split.anchors:
        raise UsageError(f"those are all the signatures of {split.family_id}; a split must leave at least one")
    leaving = {anchor.signature_id for anchor in split.other_anchors}
    for merge in (correction for correction in in_force if correction.action == "merge"):
        sides = [rulings.signatures_now(merge.anchors), rulings.signatures_now(merge.other_anchors)]
        if all(sides) and any(side <= leaving and not other & leaving for side, other in (sides, sides[::-1])):
            raise UsageError(f"that would part two families that were merged on purpose; instead, {_undo(merge)}")


def _check_note(correction: Correction, rulings: Rulings) -> None:
    note = rulings.notes().get(rulings.live_id(correction.family_id))
    if note and correction.action == "mute" and note.is_muted:
        raise UsageError(f"{correction.family_id} is muted already")
    if note and correction.action == "link" and correction.value in note.tickets:
        raise UsageError(f"{correction.family_id} is linked to {correction.value} already")


def _undo(correction: Correction) -> str:
    return f"run `failmine family undo {correction.correction_id}`"
