"""What a split asks of a failure, where signatures do not tell the two sides apart."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from mining.patterns import compiled
from mining.text.job_names import shown_name

CONDITION_COLUMNS = ("workflow", "job_name", "shard", "test_id", "created_at")
# What was running is printed before a failure, and its aftermath just after it.
LINES_BEFORE, LINES_AFTER = 50, 10


@dataclass(frozen=True, kw_only=True)
class Condition:
    """A failure meets it if it meets every part that is set. `job`, `shown_job` and `test` are RE2 patterns."""

    job: str | None = None
    # For the job's name with its workflow and shard.
    shown_job: str | None = None
    test: str | None = None
    since: datetime | None = None
    near: str | None = None

    def holds(self, failure: Mapping[str, Any], texts_near: Collection[str]) -> bool:
        """`texts_near` are those of the splits' texts that were found near the failure."""
        created_at = failure["created_at"]
        return (
            _occurs(self.job, failure["job_name"])
            and _occurs(self.shown_job, shown_name(failure))
            and _occurs(self.test, failure["test_id"])
            and (self.since is None or (created_at is not None and created_at >= self.since))
            and (self.near is None or self.near in texts_near)
        )

    def as_json(self) -> str:
        return json.dumps(vars(self), default=datetime.isoformat)

    @classmethod
    def from_json(cls, text: str) -> "Condition":
        parts = json.loads(text)
        return cls(**parts | {"since": parts["since"] and datetime.fromisoformat(parts["since"])})


def plain(text: str) -> str:
    """The form in which `near` is compared: letter case and spacing do not count."""
    return " ".join(text.casefold().split())


def _occurs(pattern: str | None, text: str | None) -> bool:
    return pattern is None or (text is not None and compiled(pattern).search(text) is not None)
