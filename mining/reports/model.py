"""What a weekly report says, apart from how it looks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property

from mining.analytics.details import Family
from mining.analytics.jobs import Break, JobChanges
from mining.analytics.queue import QueueEntry, entry_id, folded
from mining.analytics.trunk_weeks import PlatformWeeks
from mining.dates import parse_time, week_name
from mining.present import phrases
from mining.records import Row

# The trends that are news, the most pressing first.
CHANGES = ("new", "returned", "rising", "falling", "fixed")
WORSE, BETTER = CHANGES[:3], CHANGES[3:]
_COUNTS = ("total_jobs", "failed_jobs", "reports")
_PLAIN_NEWS = ("after_absence", "after_resolve")


@dataclass(frozen=True, kw_only=True)
class Totals:
    """Jobs and threads of one week, on any branch."""

    total_jobs: int = 0
    failed_jobs: int = 0
    unexplained_jobs: int = 0
    status_only_jobs: int = 0
    unaccounted_jobs: int = 0
    hours_lost: float = 0.0
    reports: int = 0
    is_partial: bool = False
    # Whether the passes of all its projects are known.
    has_rates: bool = False
    lacks_passes: bool = False


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What limits the conclusions from the week's jobs: the row of `sql/report/evidence.sql`."""

    stops_at: datetime | None
    untested_jobs: int
    has_tested_trends: bool
    runners_lack: list[str | None]


@dataclass(frozen=True, kw_only=True)
class Change:
    """A family whose trend is news, over the platforms and projects where it is."""

    trend: str
    family_id: str
    backends: list[str]
    projects: list[str]
    failed_jobs: int
    total_jobs: int
    clean_jobs: int
    reports: int
    rate: float | None
    baseline_rate: float | None
    outbreak_id: str | None
    last_seen: datetime | None


@dataclass(frozen=True, kw_only=True)
class Action:
    """Something to do first, in words. The counts are the week's."""

    verb: str
    title: str
    facts: str
    # The family that `title` names, if it does, and where that is largest.
    family_id: str | None = None
    backend: str | None = None
    # The page that lists the commits that `facts` names.
    compare_url: str | None = None
    owner: str | None = None
    tickets: list[str] = field(default_factory=list)
    weight: int
    can_wait: bool = False


@dataclass(frozen=True, kw_only=True)
class PlatformWeek:
    """A platform's jobs and threads, in the report's week and in the one before."""

    backend: str
    total_jobs: int
    failed_jobs: int
    reports: int
    previous_total_jobs: int
    previous_failed_jobs: int
    previous_reports: int
    # Its families, with each outbreak counted once.
    problems: int


@dataclass(frozen=True, kw_only=True)
class WeeklyReport:
    # The weeks that trend lines show, ending with the report's.
    weeks: list[date]
    projects: list[str]
    totals: Totals
    previous: Totals
    evidence: Evidence
    # Rows of the queue for the week, each with its trend, previous_incidents and history.
    ranking: list[Row]
    # The same for all time up to the week's end: the leading GPU families only.
    recurring: list[Row]
    outbreaks: dict[str, Row]
    muted_families: int
    changes: list[Change]
    families: dict[str, Family]
    jobs: JobChanges
    trunk_weeks: list[PlatformWeeks]
    actions: list[Action]
    # For each backend and week of the history: total_jobs, failed_jobs and reports.
    platform_weeks: list[Row]
    suspect_runners: list[Row]
    project_totals: list[Row]
    # The rows of `sql/report/failed_jobs.sql`.
    failed_jobs: list[Row]
    sources: list[Row]

    @property
    def name(self) -> str:
        return week_name(self.monday)

    @property
    def monday(self) -> date:
        return self.weeks[-1]

    @property
    def start(self) -> datetime:
        return parse_time(self.monday)

    @property
    def end(self) -> datetime:
        return self.start + timedelta(weeks=1)

    @property
    def has_data(self) -> bool:
        return bool(self.totals.total_jobs or self.totals.reports)

    @property
    def has_rates(self) -> bool:
        return self.totals.has_rates

    @property
    def entry_count(self) -> int:
        """The week's families, with each outbreak counted once."""
        return len({entry_id(row) for row in self.ranking})

    @cached_property
    def platforms(self) -> list[PlatformWeek]:
        """Those with jobs in either week; in a week without jobs, those with reports."""
        rows = {(row["backend"], row["week"]): row for row in self.platform_weeks}
        problems, found = self.entries(self.ranking), []
        for backend in phrases.PLATFORMS:
            now, before = (rows.get((backend, week), {}) for week in (self.monday, self.weeks[-2]))
            if any(week.get("total_jobs" if self.totals.total_jobs else "reports") for week in (now, before)):
                counts = {key: now.get(key, 0) for key in _COUNTS}
                counts |= {f"previous_{key}": before.get(key, 0) for key in _COUNTS}
                found.append(PlatformWeek(backend=backend, problems=len(problems.get(backend, [])), **counts))
        return found

    @property
    def log_statuses(self) -> dict[str, int]:
        """How many failed jobs have a log in each state."""
        return sum((Counter(row["log_statuses"]) for row in self.failed_jobs), Counter())

    @property
    def red_jobs(self) -> list[Row]:
        """The trunk's jobs that were red at the week's end, the longest red first."""
        return [*self.jobs.staying_red, *self.jobs.turned_red]

    @property
    def breaks(self) -> list[Break]:
        """Without the few jobs that keep changing between red and green anyway."""
        return [each for each in self.jobs.breaks if not each.is_flaky]

    @property
    def unexplained(self) -> list[Row]:
        return [row for row in self.failed_jobs if row["gap"]]

    @cached_property
    def sightings(self) -> list[Row]:
        """A row for each family or outbreak that is news, though no trend says so."""
        known = {change.outbreak_id or change.family_id for change in self.changes}
        rows = sorted(self.ranking, key=lambda row: -row["incidents"])
        news = (
            row for row in rows if row["reason"] in _PLAIN_NEWS or (row["state"], row["reason"]) == ("new", "off_trunk")
        )
        return [entry.rows[0] for entry in folded(news, self.outbreaks) if entry_id(entry.rows[0]) not in known]

    @cached_property
    def accelerators(self) -> str:
        return phrases.accelerators([*self.platform_weeks, *self.ranking, *self.recurring])

    @cached_property
    def trends(self) -> dict[str, list[str]]:
        """Each family's, on any platform."""
        found = defaultdict(list)
        for row in (*self.ranking, *map(vars, self.changes)):
            found[row["family_id"]].append(row["trend"])
        return found

    def platform_name(self, backend: str) -> str:
        return phrases.platform(backend, self.accelerators)

    def platform_words(self, backends: Iterable[str]) -> str:
        return phrases.platforms(backends, self.accelerators)

    def entries(self, rows: list[Row]) -> dict[str, list[QueueEntry]]:
        """Ranked rows under their platforms, with each outbreak folded."""
        return {platform: folded(found, self.outbreaks) for platform, found in by_platform(rows).items()}

    def count_changed(self, trends: Collection[str]) -> int:
        return len({change.outbreak_id or change.family_id for change in self.changes if change.trend in trends})

    def changed(self, trend: str) -> list[list[Change]]:
        """A list for each family or outbreak with that trend."""
        groups: dict[str, list[Change]] = {}
        for change in self.changes:
            if change.trend == trend:
                groups.setdefault(change.outbreak_id or change.family_id, []).append(change)
        return list(groups.values())


def by_platform(rows: list[Row], most: int | None = None) -> dict[str, list[Row]]:
    """Ranked rows under their platforms, in the report's order."""
    grouped = {platform: [row for row in rows if row["platform"] == platform][:most] for platform in phrases.PLATFORMS}
    return {platform: found for platform, found in grouped.items() if found}


def by_family(rows: list[Row]) -> dict[str, dict[str, int]]:
    """Each family's incidents on each platform, the largest family first."""
    found: dict[str, dict[str, int]] = {}
    for row in sorted(rows, key=lambda row: -row["incidents"]):
        found.setdefault(row["family_id"], {})[row["platform"]] = row["incidents"]
    return dict(sorted(found.items(), key=lambda item: (-sum(item[1].values()), item[0])))
