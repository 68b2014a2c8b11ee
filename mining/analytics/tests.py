"""How the tests stand that have failed on a trunk."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from mining.analytics.connection import Database
from mining.analytics.hardware_table import HardwareTable, name_without_hardware, side_by_side
from mining.analytics.jobs import job_rows
from mining.analytics.queue import Selection
from mining.records import Row


@dataclass(frozen=True)
class TestList:
    # Of `internal.noted_tests`; the worst first.
    rows: list[Row]
    # Without the limit.
    total: int
    # By state, whichever were asked for.
    counts: dict[str, int]


def test_list(
    database: Database,
    selection: Selection,
    states: Sequence[str] = (),
    platform: str | None = None,
    *,
    limit: int | None = None,
    offset: int = 0,
) -> TestList:
    """For the selection's project, branch, job and test."""
    filters = dataclasses.asdict(selection) | {"states": list(states), "platform": platform}
    rows = database.rows("health/tests", limit=limit, offset=offset, **filters)
    counts = database.rows("health/test_counts", **filters)
    total = sum(row["tests"] for row in counts if row["is_asked"])
    return TestList(rows, total, {row["state"]: row["tests"] for row in counts})


def tests_side_by_side(
    database: Database, selection: Selection, states: Sequence[str] = (), platform: str | None = None
) -> HardwareTable:
    filters = dataclasses.asdict(selection) | {"states": list(states), "platform": platform}
    rows = database.rows("health/tests_everywhere", **filters)
    return on_each_gpu(rows, job_rows(database, selection, (), platform))


def on_each_gpu(tests: list[Row], jobs: list[Row]) -> HardwareTable:
    """Where a test has no result of its own, the same job on that hardware stands in for it, if it is green."""
    alike: dict[tuple[str, str | None, str], list[Row]] = {}
    for job in (job for job in jobs if not job["red_streak"]):
        alike.setdefault((job["project"], job["branch"], name_without_hardware(job)), []).append(job)
    stand_ins = {
        (job["line"], test["test"]): job | {"test_id": test["test_id"], "state": "passing", "stands_in": True}
        for test in tests
        for job in alike.get((test["project"], test["branch"], name_without_hardware(test)), ())
    }
    return side_by_side([*tests, *stand_ins.values()], lambda row: row["test_id"])


def skippable(database: Database, selection: Selection, platform: str | None = None) -> dict[str, list[Row]]:
    """Each flaky test that is broken nowhere, with its rows for the jobs where it is flaky."""
    found: dict[str, list[Row]] = {}
    for row in database.rows("health/skippable", platform=platform, **dataclasses.asdict(selection)):
        found.setdefault(row["test_id"], []).append(row)
    return found
