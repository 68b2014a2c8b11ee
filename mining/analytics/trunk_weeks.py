"""What a manager asks of a week: how green the trunk was on each platform, and how long its jobs stayed red."""

from dataclasses import dataclass
from datetime import date

from mining.analytics.connection import Database
from mining.records import Row


@dataclass(frozen=True, kw_only=True)
class TrunkWeek:
    """One platform's trunk jobs in one week."""

    runs: int
    green_runs: int
    # Jobs that turned green in the week, and the median time since they had turned red.
    recoveries: int
    seconds_to_green: float | None
    # Jobs that turned green with no pass before, so that nothing shows when they had turned red.
    first_passes: int
    # At the week's end. The unowned ones are those that nobody owns or has muted.
    red_jobs: int
    unowned_jobs: int
    # Of the unowned: project, workflow, job_name, shard, family_id, title, passes_before, and seconds red.
    oldest: Row | None


@dataclass(frozen=True)
class PlatformWeeks:
    backend: str
    now: TrunkWeek
    before: TrunkWeek | None


def trunk_weeks(database: Database, week: date, project: str | None = None) -> list[PlatformWeeks]:
    """Each backend that ran trunk jobs in the week of that Monday. Empty where no passing jobs are stored."""
    rows = database.rows("health/weeks", week=week, project=project)
    weeks = {(row.pop("backend"), row.pop("week") == week): TrunkWeek(**row) for row in rows}
    return [
        PlatformWeeks(backend, now, weeks.get((backend, False))) for (backend, is_now), now in weeks.items() if is_now
    ]
