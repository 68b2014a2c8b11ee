"""What the morning alert has to say, and what it remembers so as to say nothing twice."""

import dataclasses
import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from mining import dates
from mining.analytics.connection import Database
from mining.analytics.health import stale_sources
from mining.analytics.jobs import Break
from mining.analytics.queue import QueueEntry, folded, outbreaks
from mining.records import Row
from mining.reports.alert_jobs import JobNews, Told, unsaid_changes

# What has been well for this long is news when it fails again.
_RECOVERS_IN = timedelta(weeks=2)


@dataclass(frozen=True, kw_only=True)
class Memory:
    """What earlier alerts have said."""

    # The first and the latest time that the lake was checked for news.
    began_at: datetime
    checked_at: datetime
    # The latest failure that was known when each family or runner was last reported.
    families: dict[str, datetime] = field(default_factory=dict)
    runners: dict[str, datetime] = field(default_factory=dict)
    stale_sources: list[str] = field(default_factory=list)
    jobs: Told = field(default_factory=dict)

    def as_json(self) -> str:
        return json.dumps(dataclasses.asdict(self), default=datetime.isoformat)

    @classmethod
    def from_json(cls, text: str) -> "Memory":
        stored = json.loads(text)
        return cls(
            began_at=dates.parse_time(stored["began_at"]),
            checked_at=dates.parse_time(stored["checked_at"]),
            families={key: dates.parse_time(moment) for key, moment in stored["families"].items()},
            runners={key: dates.parse_time(moment) for key, moment in stored["runners"].items()},
            stale_sources=stored["stale_sources"],
            jobs=stored.get("jobs", {}),
        )


@dataclass(frozen=True, kw_only=True)
class Findings:
    """All that could be news, whether it has been said or not: the rows of `sql/alert/`."""

    families: list[Row]
    outbreaks: dict[str, Row]
    jobs: list[Row]
    unseen: Row
    runners: list[Row]
    # Rows of the view `sources`.
    stale_sources: list[Row]
    # The live id of each remembered family that has been merged since.
    aliases: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Alert:
    # By kind of news: new, returned or broken.
    problems: dict[str, list[QueueEntry]]
    jobs: JobNews
    # For each of its breaks, the new families that began in it. They are not among `problems`.
    born: list[list[Row]]
    runners: list[Row]
    stale_sources: list[Row]
    # No news in itself: the trunk's red_jobs, and the unexplained_jobs among them.
    unseen: Row

    def __len__(self) -> int:
        lists = (self.jobs.red_from_the_start, self.jobs.staying_red, self.jobs.recovered, self.jobs.stopped)
        jobs = len(self.jobs.breaks) + sum(map(bool, lists))
        return sum(map(len, self.problems.values())) + jobs + len(self.runners) + len(self.stale_sources)


def find(database: Database, memory: Memory, sources: Collection[str]) -> Findings:
    """Only `sources` can be stale: nothing is meant to pull the others again."""
    times = {"began_at": memory.began_at, "checked_at": memory.checked_at}
    stale = stale_sources(database).keys() & sources
    return Findings(
        families=database.rows("alert/families", **times),
        outbreaks=outbreaks(database),
        jobs=database.rows("alert/jobs", known=list(memory.jobs), **times),
        unseen=database.rows("alert/unseen")[0],
        runners=database.rows("alert/runners", **times),
        stale_sources=[row for row in database.rows("status/sources") if row["source"] in stale] if stale else [],
        aliases=dict(database.run("alert/aliases", ids=list(memory.families)).fetchall()),
    )


def unsaid(found: Findings, memory: Memory, now: datetime) -> tuple[Alert, Memory]:
    """The alert, and what to remember once it is sent."""
    families: dict[str, datetime] = {}
    for family_id, moment in sorted(memory.families.items(), key=lambda item: item[1]):
        families[found.aliases.get(family_id, family_id)] = moment
    rows: dict[str, Row] = {}
    for row in found.families:
        if _is_another_spell(row, families.get(row["family_id"])):
            rows.setdefault(row["family_id"], row)
    for row in found.families:
        if row["family_id"] in rows or row["news"] == "broken":
            _advance(families, row["family_id"], row["seen_until"])

    runners, suspects = dict(memory.runners), []
    for row in found.runners:
        known = runners.get(row["runner"])
        if known is None or row["last_seen"] - known > _RECOVERS_IN:
            suspects.append(row)
        _advance(runners, row["runner"], row["last_seen"])

    def is_covered(spell: Row) -> bool:
        return spell["family_id"] in families and families[spell["family_id"]] >= spell["began_at"]

    changes, jobs = unsaid_changes(found.jobs, memory.jobs, is_covered)
    born = [_born_in(each, rows.values()) for each in changes.breaks]
    problems = folded((row for row in rows.values() if not any(row in each for each in born)), found.outbreaks)
    alert = Alert(
        problems={
            news: [problem for problem in problems if problem.rows[0]["news"] == news]
            for news in ("new", "returned", "broken")
        },
        jobs=changes,
        born=born,
        unseen=found.unseen,
        runners=suspects,
        stale_sources=[row for row in found.stale_sources if row["source"] not in memory.stale_sources],
    )
    stale = [row["source"] for row in found.stale_sources]
    return alert, dataclasses.replace(
        memory, checked_at=now, families=families, runners=runners, stale_sources=stale, jobs=jobs
    )


def _born_in(found: Break, families: Iterable[Row]) -> list[Row]:
    documents = {job["first_document"] for job in found.jobs}
    return [row for row in families if row["news"] == "new" and row["first_document"] in documents]


def _advance(latest: dict[str, datetime], key: str, moment: datetime) -> None:
    latest[key] = max(moment, latest.get(key, moment))


def _is_another_spell(row: Row, reported_until: datetime | None) -> bool:
    if reported_until is None:
        return True
    if row["news"] != "broken":
        return bool(row["news"] == "returned" and row["began_at"] > reported_until)
    # A commit that failed for another reason interrupts a streak, but does not end the break.
    has_passed = row["passed_at"] is not None and row["passed_at"] > reported_until
    return bool(row["began_at"] > reported_until + (timedelta() if has_passed else _RECOVERS_IN))
