"""Puts a family's details into words."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby

from mining.analytics.details import Family
from mining.present import gaps, phrases, tickets
from mining.present.sections import Line, More, Section, Sentence, Verbatim
from mining.records import Row
from mining.text.figures import counted, day, joined, minute
from mining.text.prefixes import split_prefix

_FIRST_FEW = 5
_WEEKS = 12
_TEMPLATE_CHARS = 200
_BARS = "▁▂▃▄▅▆▇█"
ROLES = {
    "wrapper": "only saying that something else failed",
    "victim": "caused by an earlier failure",
    "survived": "handled, or passed on a rerun",
}
BLAME, UNKNOWNS = "When it began, and what is to blame", "Not known yet"


def sections(family: Family, *, in_full: bool) -> list[Section]:
    words, summary = FamilyWords(family, None if in_full else _FIRST_FEW), family.summary
    every = {
        f"{summary.family_id}  {summary.title}": words.overview(),
        "Part of an outbreak": words.outbreak(),
        "Example": words.example(),
        BLAME: chain(words.onsets(), words.blame()),
        "Platforms": words.platforms(),
        f"Trend on the trunk, last {_WEEKS} weeks" if summary.failed_jobs else "Reports a week": words.trends(),
        "Jobs": words.jobs(),
        "Steps": words.steps(),
        "Tests": words.tests(),
        "Linked reports": words.reports(),
        "Reports and the jobs that they link": words.linked_jobs(),
        "How to reproduce": words.reproduction(),
        UNKNOWNS: words.unknowns(),
        "Why grouped": words.grouping(),
        "Ticket": words.ticket(),
    }
    return [Section(heading, lines) for heading, found in every.items() if (lines := list(found))]


class FamilyWords:
    """Each method gives the lines of one section. All tell only what is known, but for `unknowns`."""

    def __init__(self, family: Family, limit: int | None) -> None:
        self._family, self._summary, self._topics = family, family.summary, family.details
        self._limit = limit

    def overview(self) -> Iterator[Line]:
        family = self._summary
        states, (noted,) = self._topics["states"], self._topics["notes"]
        for row in states[: self._limit]:
            yield "state", _in_project(phrases.state(row, with_gap=False), row, states)
        yield "kind", joined(family.category.replace("_", " "), family.error_code, family.is_gpu and "a GPU error")
        yield "incidents", phrases.jobs_and_reports(family.failed_jobs, family.reports) or "none"
        others = [row for row in self._topics["roles"] if row["role"] in ROLES]
        seen = dict.fromkeys(map(minute, (family.first_seen, family.last_seen)))
        facts = {
            "not counted": joined(*(f"{row['failures']:,} {ROLES[row['role']]}" for row in others), between="; "),
            "seen": family.first_seen and f"{joined(*seen, between=' to ')} UTC",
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
            yield Sentence(phrases.began_together(row), url=row["compare_url"], link="Compare")
        others = [row for row in members if row["family_id"] != self._summary.family_id]
        yield from ((row["family_id"], row["title"]) for row in others[: self._limit])
        yield from self._more(others, "family", "families")

    def example(self) -> Iterator[Line]:
        (row,) = self._topics["examples"]
        line = row["error_line"] and f"line {row['error_line']:,}"
        yield joined(row["project"], row["job_name"], row["runner"], minute(row["created_at"]), line)
        yield row["url"] or row["external_id"]
        yield Verbatim(excerpt(row))
        if frames := row["frames"]:
            yield from (("in" if depth == 0 else "from", frame) for depth, frame in enumerate(frames[: self._limit]))
            yield from self._more(frames, "frame")
        if evidence := joined(*row["platform_evidence"][: self._limit], between="; "):
            yield f"Evidence for its platform ({phrases.platform(row['backend'], row['accelerator'])}): {evidence}"

    def platform_name(self, backend: str) -> str:
        return phrases.platform(backend, phrases.accelerators(self._topics["rankings"]))

    def platforms(self, *, with_machines: bool = True) -> Iterator[Line]:
        for row in self._topics["rankings"]:
            hours = row["hours_lost"] and f"{row['hours_lost']:,.1f} hours lost"
            yield self.platform_name(row["backend"]), joined(_size(row), hours)
            machines = [machine for machine in self._topics["hardware"] if machine["backend"] == row["backend"]]
            named = [f"{name} ({m['incidents']:,})" for m in machines if (name := machine_name(m))]
            if named and with_machines and not self._family.on_platform:
                yield "", joined(*named[: self._limit], *(more.text for more in self._more(named, "kind")))
        if (leading := self._leading_platform()) and leading["scope"] == "specific":
            name = self.platform_name(leading["backend"])
            yield f"Only on {name}: jobs on other platforms ran often enough to have shown it."
        if self._summary.reports and not self._summary.failed_jobs:
            yield "Users report it, but it has failed no job in the lake."

    def trends(self) -> Iterator[Line]:
        by_series = groupby(self._topics["weeks"], lambda row: (row["project"], row["backend"]))
        series = sorted((list(weeks)[-_WEEKS:] for _, weeks in by_series), key=_recent_activity, reverse=True)
        series = [weeks for weeks in series if self._summary.failed_jobs or any(week["reports"] for week in weeks)]
        is_one_project = len({weeks[0]["project"] for weeks in series}) == 1
        for weeks in series[: self._limit]:
            name = joined(not is_one_project and weeks[0]["project"], self.platform_name(weeks[0]["backend"]))
            yield name, _sparkline(weeks).rjust(_WEEKS), phrases.week(weeks[-1], has_jobs=self._summary.failed_jobs > 0)
        yield from self._more(series, "series", "series")
        if self._summary.failed_jobs and not series:
            yield "It has failed no dated job on the trunk."

    def onsets(self) -> Iterator[Line]:
        """Only those of its latest episode: an older one would send someone to bisect the wrong commits."""
        onsets = [row for row in self._topics["onsets"] if row["is_current"]]
        alike = _at_the_same_commits(onsets) if self._limit else [[row] for row in onsets]
        for row, *others in alike[: self._limit]:
            said = phrases.onset(row, with_gap=False, other_jobs=len(others))
            yield Sentence(said, url=row["compare_url"], link="Compare")
        if left := sum(map(len, alike[self._limit :])) if self._limit else 0:
            yield More(f"and {counted(left, 'more job')}")
        if onsets and day(self._summary.first_seen) < day(onsets[0]["first_on_trunk"]):
            yield f"Before it reached the trunk, a report or another branch had it on {day(self._summary.first_seen)}."
        if any(row["last_good_commit"] for row in onsets) and all(
            row["longest_streak"] < 3 or row["verdict"] == "flaky" for row in self._topics["flakiness"]
        ):
            yield "It does not fail on every commit, so its cause may be older than the first bad commit."

    def blame(self) -> Iterator[Line]:
        verdicts, suspects = self._topics["flakiness"], self._topics["suspect_runners"]
        for row in verdicts[: self._limit]:
            if known := phrases.flakiness(row, with_gap=False):
                yield _in_project(known, row, verdicts)
        yield from map(phrases.suspect_runner, suspects[: self._limit])
        yield from self._more(suspects, "runner")
        if not suspects and None in (lacks := [row["lacks"] for row in self._topics["runner_evidence"]]):
            yield phrases.no_suspect_runner(lacks)

    def unknowns(self) -> Iterator[Line]:
        topics, leading = self._topics, self._leading_platform()
        lacks_rates = self._summary.failed_jobs and all(row["rate"] is None for row in topics["rankings"])
        lacks = [] if topics["suspect_runners"] else [row["lacks"] for row in topics["runner_evidence"]]
        yield from gaps.gathered(
            [
                *map(gaps.of_state, topics["states"][:1]),
                gaps.of_onsets([row for row in topics["onsets"] if row["is_current"]]),
                gaps.Gap("how often it fails", "no_passes") if lacks_rates else None,
                *map(gaps.of_flakiness, topics["flakiness"][:1]),
                gaps.of_runners(lacks) if lacks else None,
                gaps.of_scope(leading) if leading else None,
            ]
        )

    def jobs(self) -> Iterator[Line]:
        return self._breakdown("jobs", "job", phrases.job_name)

    def steps(self) -> Iterator[Line]:
        return self._breakdown("steps", "step", lambda row: row["step"])

    def tests(self) -> Iterator[Line]:
        return self._breakdown("tests", "test", lambda row: row["test_id"])

    def _breakdown(self, topic: str, noun: str, name: Callable[[Row], str]) -> Iterator[Line]:
        rows = self._topics[topic]
        width = max((len(f"{row['incidents']:,}") for row in rows), default=0)
        yield from ((f"{row['incidents']:>{width},}", name(row)) for row in rows[: self._limit])
        yield from self._more(rows, noun)

    def reports(self) -> Iterator[Line]:
        for report in self._summary.linked_reports[: self._limit]:
            about = joined(report.title or report.external_id, phrases.report_ending(vars(report)), between=" ")
            yield day(report.created_at) or "undated", Sentence(about, url=report.url)
        yield from self._more(self._summary.linked_reports, "report")

    def linked_jobs(self) -> Iterator[Line]:
        links = self._topics["linked_jobs"]
        for row in links[: self._limit]:
            yield "report", Sentence(row["report_title"] or "untitled", url=row["report_url"])
            yield "its job", Sentence(joined(row["job_name"], row["conclusion"]), url=row["job_url"])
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
        keys = list(dict.fromkeys(f"“{row['hard_key']}”" for row in signatures))
        forms = counted(len(signatures), "signature")
        yield f"{forms} (exact wording and place), filed under the key {joined(*keys[: self._limit], between='; ')}"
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
            if link := tickets.ticket(self._family, is_brief=True).link:
                yield Verbatim(link, is_command=True)

    def _leading_platform(self) -> Row | None:
        return next(
            (row for row in self._topics["rankings"] if row["failed_jobs"] and row["backend"] != "unknown"), None
        )

    def _more(self, items: Sequence[object], noun: str, plural: str | None = None) -> Iterator[More]:
        if self._limit and len(items) > self._limit:
            yield More(f"and {counted(len(items) - self._limit, f'more {noun}', plural and f'more {plural}')}")


def excerpt(row: Row) -> str:
    return without_prefixes(row["excerpt"] or "") or joined(row["error_type"], row["message"], between=": ")


def without_prefixes(excerpt: str) -> str:
    """Time stamps and rank tags would take half of a narrow screen."""
    return textwrap.dedent("\n".join(split_prefix(line)[2] for line in re.split("[\r\n]", excerpt))).strip("\n")


def _at_the_same_commits(onsets: list[Row]) -> list[list[Row]]:
    alike: dict[object, list[Row]] = {}
    for row in onsets:
        commits = phrases.commit_range(row) or (minute(row["last_good_at"]), minute(row["onset_at"]))
        key = (row["project"], row["branch"], bool(row["came_back"]), commits, *phrases.changes(row))
        alike.setdefault(key, []).append(row)
    return list(alike.values())


def _in_project(text: str, row: Row, rows: Sequence[Row]) -> str:
    return f"{text} ({row['project']})" if len(rows) > 1 else text


def _size(row: Row) -> str:
    counts = phrases.jobs_and_reports(row["failed_jobs"], row["reports"])
    if row["rate"] is None:
        return counts
    attempts = counted(row["total_jobs"], "attempt")
    is_few = row["total_jobs"] < phrases.FEWEST_FOR_PERCENT
    return f"{counts}, in {attempts}" if is_few else f"{counts}, {phrases.rate(row)} of {attempts}"


def versions(row: Row) -> str:
    toolkit = row["toolkit_version"] and f"toolkit {row['toolkit_version']}"
    return joined(row["framework_version"], toolkit, row["driver_version"] and f"driver {row['driver_version']}")


def machine_name(row: Row) -> str:
    return joined(row["gpu_model"], row["gpu_arch"], row["os"] != "unknown" and row["os"], between=" ")


def _recent_activity(weeks: list[Row]) -> tuple[int, int]:
    return sum(week["failed_jobs"] for week in weeks), sum(week["reports"] for week in weeks)


def _sparkline(weeks: list[Row]) -> str:
    """Of the rate, else of the count. A dot is a week without it, and a gap one with too little evidence."""
    has_jobs = any(week["total_jobs"] for week in weeks) or not any(week["reports"] for week in weeks)
    values = [week["rate"] or week["failed_jobs" if has_jobs else "reports"] for week in weeks]
    marks = (_BARS[round(7 * value / max(values))] if value else "·" for value in values)
    silent = (not week["failed_jobs"] and 2 * week["unaccounted_jobs"] >= week["total_jobs"] for week in weeks)
    return "".join(" " if has_jobs and is_silent else mark for is_silent, mark in zip(silent, marks, strict=True))


def how_joined(row: Row) -> str:
    if row["nearest_signature_id"]:
        terms = row["shared_terms"] and f"(both have {joined(*row['shared_terms'])})"
        return joined(f"similarity {row['score']:.2f} to {row['nearest_signature_id']}", terms, between=" ")
    return "joined by a correction or a change of rules" if row["is_from_other_cluster"] else "the first of its kind"
