"""A person's corrections, as they are stored."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal

from mining.families.anchors import Anchor
from mining.families.conditions import Condition
from mining.records import Lesson
from mining.text.figures import counted

Action = Literal["merge", "split", "rename", "mute", "link", "assign", "resolve", "note", "teach"]
# The columns of a failure that are enough to sign it again without its log.
Example = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Correction:
    correction_id: int
    action: Action
    # Empty for a lesson, which is made on a project.
    family_id: str
    stored_at: datetime
    made_by: str
    # The family that was merged in, or the id of the one that was split off.
    other_family_id: str | None = None
    # The other families of its outbreak, which an assign, mute or resolve applies to as well.
    outbreak_family_ids: tuple[str, ...] = ()
    value: str | None = None
    muted_until: datetime | None = None
    # For a split that is not by signature.
    condition: Condition | None = None
    split_title: str | None = None
    # For a merge or split: failures of `family_id` and of `other_family_id`.
    anchors: tuple[Anchor, ...] = ()
    other_anchors: tuple[Anchor, ...] = ()
    # One failure for each of the commonest signatures, in case all their documents are edited away.
    examples: tuple[Example, ...] = ()
    lesson: Lesson | None = None
    undone_at: datetime | None = None
    undone_by: str | None = None

    @property
    def regroups(self) -> bool:
        """Whether it is a merge or split that is in force."""
        return self.action in ("merge", "split") and not self.undone_at

    @property
    def family_ids(self) -> tuple[str, ...]:
        """The families that it was made on."""
        return (self.family_id, *self.outbreak_family_ids)

    def in_words(self) -> str:
        if lesson := self.lesson:
            return f"taught that in {lesson.project} such a line is {lesson.claim}: {lesson.text}"
        subject, other, value = self.family_id, self.other_family_id, self.value
        if others := len(self.outbreak_family_ids):
            subject += f" and {counted(others, 'other family', 'other families')} of its outbreak"
        signatures = counted(len({anchor.signature_id for anchor in self.other_anchors}), "signature")
        moved = f"failures ({value})" if self.condition else signatures
        until = f" until {self.muted_until:%Y-%m-%d %H:%M} UTC" if self.muted_until else ""
        return {
            "merge": f"merged {other} into {subject}",
            "split": f"moved {moved} from {subject} to the new family {other}",
            "rename": f"renamed {subject} to {value}",
            "mute": f"muted {subject}{until}",
            "link": f"linked {subject} to {value}",
            "assign": f"assigned {subject} to {value}",
            "resolve": f"resolved {subject}" + (f" by commit {value}" if value else ""),
            "note": f"added a note to {subject}",
        }[self.action]

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Correction":
        sides = {
            side: tuple(Anchor(**anchor) for anchor in found) for side, found in json.loads(row["anchors"]).items()
        }
        condition = Condition.from_json(row["condition"]) if row["condition"] else None
        fields = {**row, **sides, "condition": condition, "examples": tuple(json.loads(row["examples"]) or ())}
        fields["outbreak_family_ids"] = tuple(row["outbreak_family_ids"] or ())
        if row["lesson"]:
            lesson = Lesson.from_row(row)
            fields |= {"lesson": lesson, "value": f"{lesson.claim} in {lesson.project}: {lesson.text}"}
        return cls(**fields)

    def as_row(self) -> dict[str, Any]:
        sides = {side: [anchor._asdict() for anchor in getattr(self, side)] for side in ("anchors", "other_anchors")}
        return {
            **vars(self),
            "anchors": json.dumps(sides),
            "condition": self.condition.as_json() if self.condition else None,
            "examples": json.dumps(self.examples),
            # A lesson's line is stored once, where `failmine redact` looks for pieces of secrets.
            "value": None if self.lesson else self.value,
            "lesson": json.dumps(asdict(self.lesson)) if self.lesson else None,
        }
