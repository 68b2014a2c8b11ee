"""Puts a family's details into words."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from mining.analytics.connection import Row
from mining.analytics.summaries import FamilySummary, LinkedReport
from mining.cli.layout import Line, Section, Verbatim, day, joined, minute, rate_with_interval
from mining.dates import week_name
from mining.text.figures import counted, percent
from mining.text.prefixes import split_prefix

_Topics = Mapping[str, list[Row]]

_FIRST_FEW = 5
_WEEKS = 12
_SHORT_COMMIT = 12
_TEMPLATE_CHARS = 200
_BARS = "▁▂▃▄▅▆▇█"
_SCOPES = {
    "specific": "Specific to {backend}: jobs on other backends ran often enough to have hit it.",
    "never_ran_elsewhere": "Seen only on {backend}, but no job that could hit it ran on another backend.",
    "too_few": "Seen only on {backend}, but too rarely to say that other backends are free of it.",
}
_ROLES = {
    "wrapper": "only saying that something else failed",
    "victim": "following from an earlier failure",
    "survived": "handled or passed on a rerun",
}


def sections(summary: FamilySummary, topics: _Topics, *, in_full: bool) -> list[Section]:
    words = _Words(summary, topics, None if in_full else _FIRST_FEW)
    every = {
        f"{summary.family_id}  {summary.title}": words.overview(),
        "Example": words.example(),
        "Platforms": words.platforms(),
        f"Trend on the trunk, last {_WEEKS} weeks" if summary.failed_jobs else "Reports a week": words.trends(),
        "Code or machine": words.blame(),
        "Tests": words.tests(),
        "Linked reports": words.reports(),
        "How to reproduce": words.reproduction(),
        "Why grouped": words.grouping(),
    }
    return [Section(heading, lines) for heading, found in every.items() if (lines := list(found))]


class _Words:
    def __init__(self, summary: FamilySummary, topics: _Topics, limit: int | None) -> None:
        self._summary = summary
        self._topics = topics
        self._limit = limit

    def overview(self) -> Iterator[Line]:
        family = self._summary
        yield "kind", joined(family.category, family.error_code, "a GPU error" if family.is_gpu else None)
        yield "incidents", _jobs_and_reports(family.failed_jobs, family.reports) or "none"
        others = [
            f"{row['failures']:,} {_ROLES[row['role']]}" for row in self._topics["roles"] if row["role"] in _ROLES
        ]
        facts = {
            "not ranked": joined(*others),
            "seen": family.first_seen and f"{minute(family.first_seen)} to {minute(family.last_seen)} UTC",
            "owner": family.owner,
            "tickets": joined(*family.tickets),
            "muted": "hidden from rankings" * family.is_muted,
            "former ids": joined(*(row["old_family_id"] for row in self._topics["retired_ids"])),
        }
        yield from ((name, text) for name, text in facts.items() if text)

    def example(self) -> Iterator[Line]:
        (row,) = self._topics["examples"]
        line = row["error_line"] and f"line {row['error_line']:,}"
        yield joined(row["project"], row["job_name"], row["runner"], minute(row["created_at"]), line)
        yield row["url"] or row["external_id"]
        yield Verbatim(
            _without_prefixes(row["excerpt"] or "") or joined(row["error_type"], row["message"], between=": ")
        )
        if frames := row["frames"]:
            yield from (("in" if depth == 0 else "from", frame) for depth, frame in enumerate(frames[: self._limit]))
            yield from self._more(frames, "frame")
        if row["platform_evidence"]:
            yield f"Read as {row['backend']} from: {joined(*row['platform_evidence'][: self._limit], between='; ')}"

    def platforms(self) -> Iterator[Line]:
        for row in self._topics["rankings"]:
            rate = rate_with_interval(row["rate"], row["rate_low"], row["rate_high"])
            share = rate and f"{rate} of {counted(row['total_jobs'], 'attempt')}"
            hours = row["hours_lost"] and f"{row['hours_lost']:,.1f} hours lost"
            yield row["backend"], joined(_jobs_and_reports(row["failed_jobs"], row["reports"]), share, hours)
            machines = [machine for machine in self._topics["hardware"] if machine["backend"] == row["backend"]]
            named = [f"{name} ({m['incidents']:,})" for m in machines if (name := _machine(m))]
            if named:
                yield "", joined(*named[: self._limit], *self._more(named, "kind"))
        known = [row for row in self._topics["rankings"] if row["failed_jobs"] and row["backend"] != "unknown"]
        if known and known[0]["scope"] in _SCOPES:
            yield _SCOPES[known[0]["scope"]].format(backend=known[0]["backend"])
        if self._summary.failed_jobs and all(row["rate"] is None for row in self._topics["rankings"]):
            yield "No rate: no passing job is stored."
        if self._summary.reports and not self._summary.failed_jobs:
            yield "Users report it, but it has failed no job in the lake."

    def trends(self) -> Iterator[Line]:
        by_series = groupby(self._topics["weeks"], lambda row: (row["project"], row["backend"]))
        series = sorted((list(weeks)[-_WEEKS:] for _, weeks in by_series), key=_recent_activity, reverse=True)
        series = [weeks for weeks in series if self._summary.failed_jobs or any(week["reports"] for week in weeks)]
        is_one_project = len({weeks[0]["project"] for weeks in series}) == 1
        for weeks in series[: self._limit]:
            name = weeks[0]["backend"] if is_one_project else f"{weeks[0]['project']} {weeks[0]['backend']}"
            yield name, _sparkline(weeks).rjust(_WEEKS), _latest(weeks[-1], has_jobs=self._summary.failed_jobs > 0)
        yield from self._more(series, "series", "series")
        if self._summary.failed_jobs and not series:
            yield "None: it has failed no dated job on the trunk."

    def blame(self) -> Iterator[Line]:
        for row in self._topics["flakiness"][: self._limit]:
            yield from _flakiness(row, names_project=len(self._topics["flakiness"]) > 1)
        for row in self._topics["suspect_runners"][: self._limit]:
            yield (
                f"Suspect runner {row['runner']}: {row['failed_jobs']:,} of its {row['total_jobs']:,} attempts "
                f"({percent(row['rate'])}), against {percent(row['peer_rate'])} on its peers; "
                f"last on {day(row['last_seen'])}."
            )
        for row in self._topics["onsets"][: self._limit]:
            yield _onset(row)
        yield from self._more(self._topics["onsets"], "job")
        has_range = any(row["last_good_commit"] for row in self._topics["onsets"])
        if has_range and not any(row["verdict"] == "broken" for row in self._topics["flakiness"]):
            yield "It does not fail on every commit, so its cause may be older than the first bad one."

    def tests(self) -> Iterator[Line]:
        tests = self._topics["tests"]
        width = max((len(f"{row['incidents']:,}") for row in tests), default=0)
        yield from ((f"{row['incidents']:>{width},}", row["test_id"]) for row in tests[: self._limit])
        yield from self._more(tests, "test")

    def reports(self) -> Iterator[Line]:
        for report in self._summary.linked_reports[: self._limit]:
            yield day(report.created_at) or "undated", joined(report.title, _ending(report), between=" ")
            yield "", report.url or report.external_id
        yield from self._more(self._summary.linked_reports, "report")

    def reproduction(self) -> Iterator[Line]:
        for row in self._topics["reproductions"]:
            toolkit = row["toolkit_version"] and f"toolkit {row['toolkit_version']}"
            driver = row["driver_version"] and f"driver {row['driver_version']}"
            facts = {
                name: row[column] for name, column in (("job", "job_name"), ("commit", "commit"), ("seed", "seed"))
            }
            facts |= {"with": joined(row["framework_version"], toolkit, driver)}
            facts |= {"test": None if row["repro_command"] else row["test_id"]}
            yield from ((name, text) for name, text in facts.items() if text)
            if row["repro_command"]:
                yield Verbatim(row["repro_command"], is_command=True)

    def grouping(self) -> Iterator[Line]:
        signatures = self._topics["signatures"]
        keys = list(dict.fromkeys(row["hard_key"] for row in signatures))
        yield f"{counted(len(signatures), 'signature')} of the error {joined(*keys[: self._limit], between='; ')}"
        for row in signatures[: self._limit]:
            yield row["signature_id"], f"{counted(row['failures'], 'failure')}; {_how_joined(row)}"
            place = joined(*(row["signature_frames"] or ())[:2], between=" < ")
            if form := joined((row["template"] or "")[:_TEMPLATE_CHARS], place and f"[{place}]", between=" "):
                yield "", form
        yield from self._more(signatures, "signature")
        if len(signatures) > 1:
            yield f"If one does not belong: failmine family split {self._summary.family_id} SIGNATURE"

    def _more(self, items: Sequence[object], noun: str, plural: str | None = None) -> Iterator[str]:
        if self._limit and len(items) > self._limit:
            yield f"... and {counted(len(items) - self._limit, f'more {noun}', plural and f'more {plural}')} (--all)"


def _without_prefixes(excerpt: str) -> str:
    """Time stamps and rank tags would take half of a narrow screen."""
    return textwrap.dedent("\n".join(split_prefix(line)[2] for line in re.split("[\r\n]", excerpt))).strip("\n")


def _jobs_and_reports(jobs: int, reports: int) -> str:
    return joined(jobs and counted(jobs, "failed job"), reports and counted(reports, "report"))


def _machine(row: Row) -> str:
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


def _latest(week: Row, *, has_jobs: bool) -> str:
    jobs = week["total_jobs"] and f"{week['failed_jobs']:,} of {counted(week['total_jobs'], 'attempt')}"
    before = week["baseline_rate"] is not None and f"{percent(week['baseline_rate'])} before"
    rates = joined(week["rate"] is not None and percent(week["rate"]), before)
    counts = joined(joined(jobs, rates and f"({rates})", between=" "), _jobs_and_reports(0, week["reports"]))
    trend = week["trend"].replace("too_few", "too few to tell")
    nothing = "no job that has had it ran" if has_jobs else "no report"
    return f"{trend} in {week_name(week['week'])}{' (partial)' * week['is_partial']}: {counts or nothing}"


def _flakiness(row: Row, *, names_project: bool) -> Iterator[str]:
    retries = row["retried"] and f"{row['passed_on_retry']:,} of {counted(row['retried'], 'retried job')} then passed"
    survived = row["survived_jobs"] and f"{counted(row['survived_jobs'], 'job')} hit it and went on"
    streak = row["longest_streak"] > 1 and f"it failed {row['longest_streak']:,} trunk commits in a row"
    if row["verdict"] != "unknown":
        where = f" in {row['project']}" * names_project
        yield f"{row['verdict'].title()}{where}: {joined(retries, survived, row['verdict'] == 'broken' and streak)}."


def _onset(row: Row) -> str:
    good, bad = ((row[name] or "")[:_SHORT_COMMIT] for name in ("last_good_commit", "first_bad_commit"))
    changes = (
        f"{name} changed from {before} to {after}"
        for name in ("driver", "toolkit")
        for before, after in [(row[f"{name}_before"], row[f"{name}_after"])]
        if before and after and before != after
    )
    facts = joined(good and f"last good {good}", bad and f"first bad {bad}", *changes)
    job = joined(row["job_name"] or row["project"], row["branch"], between=" on ")
    return joined(f"Began {minute(row['onset_at'])} in {job}", facts, between=": ") + "."


def _ending(report: LinkedReport) -> str:
    ending = joined(report.state, report.resolution, report.duplicate_of and f"duplicate of {report.duplicate_of}")
    return ending and f"[{ending}]"


def _how_joined(row: Row) -> str:
    if row["nearest_signature_id"]:
        terms = row["shared_terms"] and f"by {joined(*row['shared_terms'])}"
        return joined(f"scores {row['score']:.2f} with {row['nearest_signature_id']}", terms, between=" ")
    return "joined by a correction or a change of rules" if row["is_from_other_cluster"] else "the first of its kind"
