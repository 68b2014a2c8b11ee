"""Puts the lake's health into words."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from mining import dates
from mining.analytics.health import Health
from mining.config import Config
from mining.present import phrases
from mining.present.sections import Cell, Line, Section, Sentence
from mining.records import Row
from mining.text.figures import counted, day, joined, minute

_MINE_ALL = "Run `failmine mine --all`."


def sections(health: Health, config: Config, to_do: Sequence[Sentence] = ()) -> list[Section]:
    every: dict[str, Iterable[Line]] = {
        f"Lake {config.lake}": _contents(health.totals),
        **{f"Source {row['source']}": _source(row) for row in health.sources},
        "To do": to_do,
    }
    return [Section(heading, lines) for heading, found in every.items() if (lines := list(found))]


def never_pulled(health: Health, config: Config) -> list[str]:
    pulled = {row["source"] for row in health.sources}
    return [source.name for source in config.sources if source.name not in pulled]


def advice(health: Health, unused_rules: Sequence[str], config: Config) -> list[Sentence]:
    return [Sentence(line) if isinstance(line, str) else line for line in _advice(health, unused_rules, config)]


def _advice(health: Health, unused_rules: Sequence[str], config: Config) -> Iterator[Cell]:
    totals = health.totals
    if waiting := never_pulled(health, config):
        yield f"Never pulled: {joined(*waiting)}. Run `failmine pull`."
    elif not totals["documents"]:
        yield phrases.EMPTY_LAKE
    if unfinished := [row["source"] for row in health.sources if row["outcome"] not in ("done", None)]:
        yield f"The last pull did not finish cleanly: {joined(*unfinished)}. Pull again."
    if health.stale:
        yield f"Stale: {joined(*health.stale)}. The latest weeks are partial until `failmine pull` catches up."
    if totals["unmined"]:
        yield f"Not mined yet: {counted(totals['unmined'], 'document')}. Run `failmine mine`."
    elif totals["ungrouped"]:
        yield f"Not in a family yet: {counted(totals['ungrouped'], 'failure')}. Run `failmine mine`."
    if totals["mined_by_other_rules"]:
        documents = counted(totals["mined_by_other_rules"], "document")
        yield Sentence(
            f"The rules have changed since the mining of {documents}. Mine everything again to apply them.", _MINE_ALL
        )
    if totals["failures_left_out"]:
        yield Sentence(
            "To keep every failure, raise limits.failures_per_document and mine everything again.", _MINE_ALL
        )
    if totals["failed_jobs"] and not totals["passed_jobs"]:
        yield "No passing job is stored, so there are no rates. Pull passing jobs too; they need no log."
    yield from map(_unplaced, health.unplaced_corrections)
    # A rule has had no chance in documents that were mined without it.
    if totals["documents"] and not totals["unmined"] and not totals["mined_by_other_rules"]:
        yield from (f"The rule {name} matches nothing in the lake. Check it, or delete it." for name in unused_rules)


def _unplaced(row: Row) -> str:
    what = joined(f"{row['action']} of {row['family_id']}", row["made_by"], between=", by ")
    number = row["correction_id"]
    return f"Correction {number} ({what}) has no effect: {row['reason']}. `failmine family undo {number}` drops it."


def _contents(totals: Row) -> Iterator[Line]:
    span = totals["oldest_at"] and f"from {day(totals['oldest_at'])} to {day(totals['newest_at'])}"
    undated = totals["undated"] and f"{totals['undated']:,} undated, and so in no week"
    others = totals["jobs"] - totals["failed_jobs"] - totals["passed_jobs"]
    outcomes = joined(
        f"{totals['passed_jobs']:,} passed, {totals['failed_jobs']:,} failed",
        others and f"{others:,} cancelled, skipped or undecided",
    )
    families = f"{phrases.families(totals['families'])}, of which {totals['ranked_families']:,} caused an incident"
    facts = {
        "documents": joined(f"{totals['documents']:,}", span, undated),
        "jobs": totals["jobs"] and f"{totals['jobs']:,}: {outcomes}",
        "reports": totals["threads"] and counted(totals["threads"], "thread"),
        "failures": totals["failures"] and f"{totals['failures']:,} in {families}",
        "unexplained": totals["failed_jobs"]
        and phrases.share(totals["unexplained_jobs"], totals["failed_jobs"], "failed job"),
        "failed jobs' logs": phrases.counts(totals["failed_job_logs"]),
        "texts dropped": totals["texts_dropped"] and f"{totals['texts_dropped']:,}, by retention",
        "left out": totals["failures_left_out"]
        and f"{counted(totals['failures_left_out'], 'failure')}, over the limit",
    }
    return ((name, text) for name, text in facts.items() if text)


def _source(row: Row) -> Iterator[Line]:
    newest = row["newest_document_at"] and f"the newest from {_when(row['newest_document_at'])}"
    is_clean = row["outcome"] in ("done", None)
    outcome = "still running, or killed" if row["outcome"] == "running" else row["outcome"]
    facts = {
        "type": row["source_type"],
        "documents": joined(f"{row['documents']:,}", newest),
        "last success": _when(row["last_success_at"]) if row["last_success_at"] else "never",
        "last pull": not is_clean and joined(f"{_when(row['last_pulled_at'])}", outcome, row["error"], between=": "),
        "pulled up to": row["cursor"] and _when(row["cursor"]),
        "gaps": phrases.counts(row["gaps"]),
    }
    return ((name, text) for name, text in facts.items() if text)


def _when(moment: datetime) -> str:
    age = dates.now() - moment
    hours = age // timedelta(hours=1)
    ago = counted(age.days, "day") if hours >= 48 else counted(hours, "hour") if hours else "under an hour"
    return f"{minute(moment)} UTC" + f" ({ago} ago)" * (hours >= 0)
