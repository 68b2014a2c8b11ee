"""What a weekly report says, apart from how it looks."""

from dataclasses import dataclass
from datetime import date

from mining.analytics.connection import Row
from mining.analytics.summaries import FamilySummary
from mining.dates import week_name

# In the order of the report's sections.
PLATFORM_NAMES = {
    "cuda": "CUDA",
    "rocm": "ROCm",
    "xpu": "XPU",
    "mps": "MPS",
    "other": "Other GPU",
    "cpu": "CPU",
    "unknown": "Unknown platform",
}
# The trends that are news, the most pressing first.
CHANGES = ("new", "returned", "rising", "falling", "fixed")


@dataclass(frozen=True, kw_only=True)
class Totals:
    """Jobs and threads of one week, on any branch."""

    total_jobs: int = 0
    failed_jobs: int = 0
    unexplained_jobs: int = 0
    hours_lost: float = 0.0
    reports: int = 0
    is_partial: bool = False


@dataclass(frozen=True, kw_only=True)
class Change:
    """A family whose trend is news, over the platforms and projects where it is."""

    trend: str
    family_id: str
    backends: list[str]
    projects: list[str]
    failed_jobs: int
    total_jobs: int
    reports: int
    rate: float | None
    baseline_rate: float | None


@dataclass(frozen=True, kw_only=True)
class Family:
    """A family that the page describes in full."""

    summary: FamilySummary
    # Its latest failure up to the week's end: excerpt, repro_command and seed.
    example: Row
    tests: list[Row]
    test_count: int
    logs: list[Row]
    onset: Row | None
    flakiness: Row | None


@dataclass(frozen=True, kw_only=True)
class WeeklyReport:
    # The weeks that trend lines show, ending with the report's.
    weeks: list[date]
    projects: list[str]
    totals: Totals
    previous: Totals
    has_rates: bool
    # Rows of the macro `ranked` for the week, each with its trend, previous_incidents and history.
    ranking: list[Row]
    # The same for all time up to the week's end: the leading GPU families only.
    recurring: list[Row]
    muted_families: int
    changes: list[Change]
    families: dict[str, Family]
    # For each backend and week of the history: total_jobs, failed_jobs and reports.
    platform_weeks: list[Row]
    suspect_runners: list[Row]
    project_totals: list[Row]
    log_statuses: dict[str, int]
    sources: list[Row]

    @property
    def name(self) -> str:
        return week_name(self.monday)

    @property
    def monday(self) -> date:
        return self.weeks[-1]

    @property
    def has_data(self) -> bool:
        return bool(self.totals.total_jobs or self.totals.reports)


def by_platform(rows: list[Row], most: int | None = None) -> dict[str, list[Row]]:
    """Ranked rows under their platforms, in the report's order."""
    grouped = {platform: [row for row in rows if row["platform"] == platform][:most] for platform in PLATFORM_NAMES}
    return {platform: found for platform, found in grouped.items() if found}


def by_family(rows: list[Row]) -> dict[str, dict[str, int]]:
    """Each family's incidents on each platform, the largest family first."""
    found: dict[str, dict[str, int]] = {}
    for row in sorted(rows, key=lambda row: -row["incidents"]):
        found.setdefault(row["family_id"], {})[row["platform"]] = row["incidents"]
    return dict(sorted(found.items(), key=lambda item: (-sum(item[1].values()), item[0])))
