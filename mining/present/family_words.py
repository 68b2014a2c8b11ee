"""Puts a family's details into words."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from mining.analytics.connection import Row
from mining.analytics.details import Details
from mining.analytics.summaries import FamilySummary, LinkedReport
from mining.present import phrases, tickets
from mining.present.sections import Line, Section, Verbatim
from mining.text.figures import counted, day, joined, minute
from mining.text.prefixes import split_prefix

_FIRST_FEW = 5
_WEEKS = 12
_TEMPLATE_CHARS = 200
_BARS = "▁▂▃▄▅▆▇█"
ROLES = {
    "wrapper": "only saying that something else failed",
    "victim": "following from an earlier failure",
    "survived": "handled or passed on a rerun",
}


def sections(summary: FamilySummary, topics: Details, *, in_full: bool) -> list[Section]:
    words = FamilyWords(summary, topics, None if in_full else _FIRST_FEW)
    every = {
        f"{summary.family_id}  {summary.title}": words.overview(),
        "One problem with others": words.outbreak(),
        "Example": words.example(),
        "Platforms": words.platforms(),
        f"Trend on the trunk, last {_WEEKS} weeks" if summary.failed_jobs else "Reports a week": words.trends(),
        "Code or machine": words.blame(),
        "Jobs": words.breakdown("jobs", "job", phrases.job_name),
        "What was running": words.breakdown("steps", "step", lambda row: row["step"]),
        "Tests": words.breakdown("tests", "test", lambda row: row["test_id"]),
        "Linked reports": words.reports(),
        "Reports and the jobs that they link": words.linked_jobs(),
        "How to reproduce": words.reproduction(),
        "Why grouped": words.grouping(),
        "Ticket": words.ticket(),
    }
    return [Section(heading, lines) for heading, found in every.items() if (lines := list(found))]


class FamilyWords:
    def __init__(self, summary: FamilySummary, topics: Details, limit: int | None) -> None:
        self._summary = summary
        self._topics = topics
        self._limit = limit

    def overview(self) -> Iterator[Line]:
        family = self._summary
        states, (noted,) = self._topics["states"], self._topics["notes"]
        for row in states[: self._limit]:
            yield "state", joined(phrases.state(row), len(states) > 1 and f"({row['project']})", between=" ")
        yield "kind", joined(family.category, family.error_code, "a GPU error" if family.is_gpu else None)
        yield "incidents", _jobs_and_reports(family.failed_jobs, family.reports) or "none"
        others = [f"{row['failures']:,} {ROLES[row['role']]}" for row in self._topics["roles"] if row["role"] in ROLES]
        facts = {
            "not ranked": joined(*others),
            "seen": family.first_seen and f"{minute(family.first_seen)} to {minute(family.last_seen)} UTC",
            "owner": family.owner,
            "tickets": joined(*family.tickets),
            "fixed by": joined(*noted["fixes"]),
            "resolved": joined(day(noted["resolved_at"]), noted["resolved_by"], noted["resolved_commit"]),
            "muted": family.is_muted and joined("hidden from rankings", day(noted["muted_until"]), between=" until "),
            "former ids": joined(*(row["old_family_id"] for row in self._topics["retired_ids"])),
        }
        yield from ((name, text) for name, text in facts.items() if text)
        yield from (("note", note) for note in noted["notes"])

    def outbreak(self) -> Iterator[Line]:
        members = self._topics["outbreak"]
        for row in members[:1]:
            yield joined(phrases.outbreak(row), row["compare_url"], between=" ")
        others = [row for row in members if row["family_id"] != self._summary.family_id]
        yield from ((row["family_id"], row["title"]) for row in others[: self._limit])
        yield from self._more(others, "family", "families")

    def example(self) -> Iterator[Line]:
        (row,) = self._topics["examples"]
        line = row["error_line"] and f"line {row['error_line']:,}"
        yield joined(row["project"], row["job_name"], row["runner"], minute(row["created_at"]), line)
        yield row["url"] or row["external_id"]
        yield Verbatim(
            without_prefixes(row["excerpt"] or "") or joined(row["error_type"], row["message"], between=": ")
        )
        if frames := row["frames"]:
            yield from (("in" if depth == 0 else "from", frame) for depth, frame in enumerate(frames[: self._limit]))
            yield from self._more(frames, "frame")
        if row["platform_evidence"]:
            yield f"Read as {row['backend']} from: {joined(*row['platform_evidence'][: self._limit], between='; ')}"

    def platforms(self) -> Iterator[Line]:
        for row in self._topics["rankings"]:
            rate = phrases.rate(row)
            share = rate and f"{rate} of {counted(row['total_jobs'], 'attempt')}"
            hours = row["hours_lost"] and f"{row['hours_lost']:,.1f} hours lost"
            yield row["backend"], joined(_jobs_and_reports(row["failed_jobs"], row["reports"]), share, hours)
            machines = [machine for machine in self._topics["hardware"] if machine["backend"] == row["backend"]]
            named = [f"{name} ({m['incidents']:,})" for m in machines if (name := machine_name(m))]
            if named:
                yield "", joined(*named[: self._limit], *self._more(named, "kind"))
        known = [row for row in self._topics["rankings"] if row["failed_jobs"] and row["backend"] != "unknown"]
        if known and (scope := phrases.scope(known[0])):
            yield scope
        if self._summary.failed_jobs and all(row["rate"] is None for row in self._topics["rankings"]):
            yield phrases.no_rates(has_jobs=True)
        if self._summary.reports and not self._summary.failed_jobs:
            yield "Users report it, but it has failed no job in the lake."

    def trends(self) -> Iterator[Line]:
        by_series = groupby(self._topics["weeks"], lambda row: (row["project"], row["backend"]))
        series = sorted((list(weeks)[-_WEEKS:] for _, weeks in by_series), key=_recent_activity, reverse=True)
        series = [weeks for weeks in series if self._summary.failed_jobs or any(week["reports"] for week in weeks)]
        is_one_project = len({weeks[0]["project"] for weeks in series}) == 1
        for weeks in series[: self._limit]:
            name = weeks[0]["backend"] if is_one_project else f"{weeks[0]['project']} {weeks[0]['backend']}"
            yield name, _sparkline(weeks).rjust(_WEEKS), phrases.week(weeks[-1], has_jobs=self._summary.failed_jobs > 0)
        yield from self._more(series, "series", "series")
        if self._summary.failed_jobs and not series:
            yield "None: it has failed no dated job on the trunk."

    def blame(self) -> Iterator[Line]:
        verdicts, suspects, onsets = (self._topics[name] for name in ("flakiness", "suspect_runners", "onsets"))
        for row in verdicts[: self._limit]:
            yield joined(phrases.flakiness(row), len(verdicts) > 1 and f"({row['project']})", between=" ")
        yield from map(phrases.suspect_runner, suspects[: self._limit])
        if not suspects and (lacks := [row["lacks"] for row in self._topics["runner_evidence"]]):
            yield phrases.no_suspect_runner(lacks)
        for row in onsets[: self._limit]:
            yield joined(phrases.onset(row), row["compare_url"], between=" ")
        yield from self._more(onsets, "job")
        if any(row["last_good_commit"] for row in onsets) and all(
            row["longest_streak"] < 3 or row["verdict"] == "flaky" for row in verdicts
        ):
            yield phrases.MAY_BE_OLDER

    def breakdown(self, topic: str, noun: str, name: Callable[[Row], str]) -> Iterator[Line]:
        rows = self._topics[topic]
        width = max((len(f"{row['incidents']:,}") for row in rows), default=0)
        yield from ((f"{row['incidents']:>{width},}", name(row)) for row in rows[: self._limit])
        yield from self._more(rows, noun)

    def reports(self) -> Iterator[Line]:
        for report in self._summary.linked_reports[: self._limit]:
            yield day(report.created_at) or "undated", joined(report.title, report_ending(report), between=" ")
            yield "", report.url or report.external_id
        yield from self._more(self._summary.linked_reports, "report")

    def linked_jobs(self) -> Iterator[Line]:
        links = self._topics["linked_jobs"]
        for row in links[: self._limit]:
            yield "report", joined(row["report_title"], row["report_url"], between=" ")
            yield "its job", joined(joined(row["job_name"], row["conclusion"]), row["job_url"], between=" ")
        yield from self._more(links, "link")

    def reproduction(self) -> Iterator[Line]:
        for row in self._topics["reproductions"]:
            facts = {"job": row["job_name"], "commit": row["commit"], "image": row["image"], "seed": row["seed"]}
            facts |= {"with": versions(row), "test": row["test_id"]}
            yield from ((name, text) for name, text in facts.items() if text)
            if row["repro_command"]:
                yield Verbatim(row["repro_command"], is_command=True)

    def grouping(self) -> Iterator[Line]:
        signatures = self._topics["signatures"]
        keys = list(dict.fromkeys(row["hard_key"] for row in signatures))
        yield f"{counted(len(signatures), 'signature')} with the key {joined(*keys[: self._limit], between='; ')}"
        for row in signatures[: self._limit]:
            yield row["signature_id"], f"{counted(row['failures'], 'failure')}; {how_joined(row)}"
            place = joined(*(row["signature_frames"] or ())[:2], between=" < ")
            if form := joined((row["template"] or "")[:_TEMPLATE_CHARS], place and f"[{place}]", between=" "):
                yield "", form
        yield from self._more(signatures, "signature")
        if len(signatures) > 1:
            yield f"If one does not belong: failmine family split {self._summary.family_id} SIGNATURE"

    def ticket(self) -> Iterator[Line]:
        if self._summary.incidents and not self._summary.tickets:
            yield f"None yet. For a ready title and body: failmine show {self._summary.family_id} --ticket"
            if link := tickets.ticket(self._summary, self._topics, is_brief=True).link:
                yield Verbatim(link, is_command=True)

    def _more(self, items: Sequence[object], noun: str, plural: str | None = None) -> Iterator[str]:
        if self._limit and len(items) > self._limit:
            yield f"... and {counted(len(items) - self._limit, f'more {noun}', plural and f'more {plural}')} (--all)"


def without_prefixes(excerpt: str) -> str:
    """Time stamps and rank tags would take half of a narrow screen."""
    return textwrap.dedent("\n".join(split_prefix(line)[2] for line in re.split("[\r\n]", excerpt))).strip("\n")


def _jobs_and_reports(jobs: int, reports: int) -> str:
    return joined(jobs and counted(jobs, "failed job"), reports and counted(reports, "report"))


def versions(row: Row) -> str:
    toolkit = row["toolkit_version"] and f"toolkit {row['toolkit_version']}"
    return joined(row["framework_version"], toolkit, row["driver_version"] and f"driver {row['driver_version']}")


def machine_name(row: Row) -> str:
    return joined(row["gpu_model"], row["gpu_arch"], row["os"] != "unknown" and row["os"], between=" ")


def _recent_activity(weeks: list[Row]) -> tuple[int, int]:
    return sum(week["failed_jobs"] for week in weeks), sum(week["reports"] for week in weeks)


def _sparkline(weeks: list[Row]) -> str:
    """Of the rate, else of the count. A dot is a week without it, and a gap a week in which no job ran."""
    has_jobs = any(week["total_jobs"] for week in weeks) or not any(week["reports"] for week in weeks)
    values = [week["rate"] or week["failed_jobs" if has_jobs else "reports"] for week in weeks]
    marks = (_BARS[round(7 * value / max(values))] if value else "·" for value in values)
    return "".join(
        " " if has_jobs and not week["total_jobs"] else mark for week, mark in zip(weeks, marks, strict=True)
    )


def report_ending(report: LinkedReport) -> str:
    ending = joined(report.state, report.resolution, report.duplicate_of and f"duplicate of {report.duplicate_of}")
    return ending and f"[{ending}]"


def how_joined(row: Row) -> str:
    if row["nearest_signature_id"]:
        terms = row["shared_terms"] and f"by {joined(*row['shared_terms'])}"
        return joined(f"scores {row['score']:.2f} with {row['nearest_signature_id']}", terms, between=" ")
    return "joined by a correction or a change of rules" if row["is_from_other_cluster"] else "the first of its kind"
