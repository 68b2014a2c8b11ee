"""Carries the sides of merges and splits over to the signatures that new rules give."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from mining.families.anchors import Anchor, FailureFinder
from mining.families.corrections import Correction
from mining.families.replay import Replay
from mining.families.sides import Side, Sides

# An old signature, and a new one that its failures have now, or would have if they came again.
Change = tuple[str, str]


def learn(replay: Replay, changes: Sequence[Change], finder: FailureFinder) -> dict[int, Sides]:
    """What `replay.learnt` becomes. Signatures are only ever added: failures with no log keep their old ones."""
    return {
        correction.correction_id: _learnt(replay, correction, changes, finder)
        for correction in replay.corrections
        if correction.regroups
    }


def _learnt(replay: Replay, correction: Correction, changes: Sequence[Change], finder: FailureFinder) -> Sides:
    found = [_found(anchors, finder, changes) for anchors in (correction.anchors, correction.other_anchors)]
    first, second = (
        known | Side(frozenset(one.signature_id for one in failures) | {new for old, new in changes if old in held})
        for known, failures, held in zip(
            replay.sides(correction), found, _held(replay, correction, changes), strict=True
        )
    )
    shared = first.signatures & second.signatures
    if correction.action == "merge" or correction.condition or not shared:
        return Side(first.signatures), Side(second.signatures)
    ids = frozenset(one.failure_id for one in found[1] if one.signature_id in shared)
    return first | Side.of(found[0]), second | Side.of(found[1]) | Side(marks=ids)


def _found(anchors: Iterable[Anchor], finder: FailureFinder, changes: Sequence[Change]) -> list[Anchor]:
    """The rules may have changed since, so each anchor is also looked up by its new signatures."""
    became = defaultdict(list)
    for old, new in sorted(changes):
        became[old].append(new)
    found: list[Anchor] = []
    for anchor in anchors:
        guesses = (anchor._replace(signature_id=each) for each in (anchor.signature_id, *became[anchor.signature_id]))
        found += islice(filter(None, map(finder.find, guesses)), 1)
    return found


def _held(replay: Replay, correction: Correction, changes: Sequence[Change]) -> tuple[frozenset[str], frozenset[str]]:
    """The signatures whose changes each side follows, those that came after the correction included."""
    first, second = (side.signatures for side in replay.sides(correction))
    if correction.action == "merge" or correction.condition:
        return first, second
    (split,) = (split for split in replay.splits if split.correction is correction)
    beside = replay.clusters.signatures_in(replay.clusters.holding(first))
    # If a shared signature is parted again, only the anchors can tell which part is whose.
    parts = Counter(old for old, _ in changes)
    still_shared = frozenset(each for each in split.shared if parts[each] == 1)
    return still_shared | (beside - split.signatures - split.shared), still_shared | split.signatures
