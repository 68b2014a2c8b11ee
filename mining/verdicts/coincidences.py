"""Takes back the excuse of a flake that fails far more of a change's jobs and tests at once than it does elsewhere."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from mining.analytics.connection import Database
from mining.verdicts.history import WINDOW
from mining.verdicts.records import Change, Error, Judgement

# Among many jobs, chance beats its own record now and then, but it seldom doubles it.
_TIMES_THE_RECORD = 2


def without_coincidences(
    database: Database, change: Change, by_job: Sequence[list[Judgement]]
) -> Sequence[list[Judgement]]:
    places: dict[Error | None, set[Hashable]] = defaultdict(set)
    for number, own in enumerate(by_job):
        for one in own:
            places[_flake_of(one)].add((number, one.cause and one.cause.error.test))
    spread = {error: len(own) for error, own in places.items() if error and len(own) >= _TIMES_THE_RECORD}
    if not spread:
        return by_job
    rows = database.rows(
        "verdicts/spread",
        project=change.project,
        trunk=change.trunk,
        commits=list(change.commits),
        families=[error.family_id for error in spread],
        since=change.started_at - WINDOW,
        started_at=change.started_at,
    )
    records = {row["family_id"]: row["places"] for row in rows}
    suspect = {error for error, size in spread.items() if size >= _TIMES_THE_RECORD * records.get(error.family_id, 1)}
    return [
        [replace(one, label="unknown", reason="many_at_once") if _flake_of(one) in suspect else one for one in own]
        for own in by_job
    ]


def _flake_of(judgement: Judgement) -> Error | None:
    return judgement.cause.error.anywhere if judgement.cause and judgement.label == "flaky" else None
