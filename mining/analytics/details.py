"""All that is known about a family: the one record that the command line, the explorer and the report show."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from mining.analytics.connection import Database
from mining.analytics.summaries import FamilySummary, family_summaries
from mining.records import Row

# Rows by topic, the most telling first.
Details = dict[str, list[Row]]

# Each is a statement in `sql/details/`. `_OF_JOBS` is asked only of families that have failed a job.
_OF_ANY = ("rankings", "states", "weeks", "notes", "linked_jobs", "retired_ids")
_OF_JOBS = ("flakiness", "onsets", "outbreak", "suspect_runners", "runner_evidence")
# Slow to compute, and not shown in a weekly report.
_OF_ALL_TIME = ("weeks", "linked_jobs")
# The columns of `sql/details/failures.sql` that hold ids and times, for rows of `example.sql`.
_SAMPLES = ("examples", "reproductions", "logs")
_LOGS = 5


@dataclass(frozen=True)
class Family:
    summary: FamilySummary
    details: Details
    # The family as each backend has it, the largest first. Empty unless it was read for a window.
    on_platform: dict[str, "Family"] = field(default_factory=dict)

    def first(self, topic: str) -> Row | None:
        return next(iter(self.details[topic]), None)


def read_family(database: Database, family_id: str) -> Family | None:
    """None if it has no failures any more."""
    return read_families(database, [family_id]).get(family_id)


def read_families(database: Database, family_ids: Sequence[str], since: datetime | None = None) -> dict[str, Family]:
    """In the order given, with the same few statements however many there are.

    With `since`, examples, tests and jobs are by backend, and from that time on wherever the backend has any.
    """
    summaries = family_summaries(database, family_ids)
    parts = database.rows("details/failures", ids=list(summaries), since=since, logs=_LOGS if since else 0)
    shared: dict[str, Details] = {each: {topic: [] for topic in (*_OF_ANY, *_OF_JOBS)} for each in summaries}
    asked = (*_OF_ANY, *_OF_JOBS) if any(part["in_jobs"] for part in parts) else _OF_ANY
    for topic in (topic for topic in asked if not (since and topic in _OF_ALL_TIME)):
        for row in database.rows(f"details/{topic}", ids=list(summaries)):
            shared[row.pop("for_family")][topic].append(row)
    times = dict(sample for part in parts for topic in _SAMPLES for sample in part[topic] or ())
    shown = database.rows("details/example", failures=list(times), times=list(times.values()))
    samples = {(row["failure_id"], row["created_at"]): row for row in shown}
    found: dict[str, Family] = {}
    for part in parts:
        family_id, backend, _ = (part.pop(name) for name in ("family_id", "backend", "in_jobs"))
        own = {topic: [samples[each] if topic in _SAMPLES else each for each in part[topic] or ()] for topic in part}
        family = found.setdefault(family_id, Family(summaries[family_id], own | shared[family_id]))
        if backend:
            onsets = [row for row in shared[family_id]["onsets"] if row["backend"] == backend]
            family.on_platform[backend] = Family(family.summary, own | shared[family_id] | {"onsets": onsets})
    return {family_id: found[family_id] for family_id in family_ids if family_id in found}
