"""A person's corrections, as they are stored."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from mining.families.anchors import Anchor

Action = Literal["merge", "split", "rename", "mute", "link", "assign"]


@dataclass(frozen=True, kw_only=True)
class Correction:
    correction_id: int
    action: Action
    family_id: str
    stored_at: datetime
    # The family that was merged in, or the id of the one that was split off.
    other_family_id: str | None = None
    value: str | None = None
    # For a merge or split: failures of `family_id` and of `other_family_id`.
    anchors: tuple[Anchor, ...] = ()
    other_anchors: tuple[Anchor, ...] = ()
    undone_at: datetime | None = None

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Correction":
        sides = {
            side: tuple(Anchor(**anchor) for anchor in found) for side, found in json.loads(row["anchors"]).items()
        }
        return cls(**{**row, **sides})

    def as_row(self) -> dict[str, Any]:
        sides = {side: [anchor._asdict() for anchor in getattr(self, side)] for side in ("anchors", "other_anchors")}
        return {**vars(self), "anchors": json.dumps(sides)}
