"""Prints a ranking, and says what it leaves out."""

import difflib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from mining.analytics import health, rankings
from mining.analytics.connection import Connection, Row, fetch, reading_views
from mining.analytics.rankings import Ranking, Selection
from mining.cli import layout
from mining.cli.output import print_rows, say, warn
from mining.config import Config
from mining.lake.lake import Lake
from mining.text.figures import counted

_TABLE_LIMIT = 10
# With less room than this for titles, each family takes two lines.
_NARROWEST_TITLE = 45
_CHOICES_SHOWN = 5
_COLUMNS = """rank family_id title incidents failed_jobs reports total_jobs rate rate_low rate_high hours_lost is_gpu
    is_new scope first_seen last_seen""".split()  # noqa: SIM905
_SCOPES = {"specific": "[only here]", "never_ran_elsewhere": "[ran nowhere else]"}
_CELLS: dict[str, Callable[[Row], str]] = {
    "jobs": lambda row: f"{row['failed_jobs']:,}" if row["failed_jobs"] else "",
    "rate (95%)": lambda row: layout.rate_with_interval(row["rate"], row["rate_low"], row["rate_high"]),
    "hours": lambda row: "" if row["hours_lost"] is None else f"{row['hours_lost']:,.1f}",
    "reports": lambda row: f"{row['reports']:,}" if row["reports"] else "",
    "last seen": lambda row: layout.day(row["last_seen"]),
}


@dataclass(frozen=True, kw_only=True)
class TopOptions:
    selection: Selection = field(default_factory=Selection)
    dimension: str = "backend"
    measure: str = "incidents"
    only_new: bool = False
    with_non_gpu: bool = False
    # Families for each platform. 0 is all; None is a screenful in a table, else all.
    limit: int | None = None
    output_format: str = "table"


def print_top(config: Config, options: TopOptions | None = None) -> None:
    """What `failmine top` prints."""
    options = options or TopOptions()
    lake = Lake.open(config.location)
    with reading_views(lake, config.trunk_branches, [*rankings.VIEWS, "stored.pulls"], is_frugal=False) as connection:
        ranking = rankings.rank(connection, options.selection, options.dimension, options.measure)
        is_empty = not (ranking.failed_jobs or ranking.reports)
        why_empty = [_why_empty(connection, ranking, options.selection)] if is_empty else []
        stale = health.stale_sources(connection)
    wanted = [row for row in ranking.rows if not row["is_muted"] and (row["is_new"] or not options.only_new)]
    rows = [row for row in wanted if row["is_gpu"] or options.with_non_gpu]
    notes = [*why_empty, *_hidden(ranking, wanted, rows, options), *_caveats(ranking, rows, options)]
    notes += [
        f"Stale: {source.name} is pulled only up to {layout.minute(stale[source.name])} UTC. Run `failmine pull`."
        for source in config.sources
        if source.name in stale
    ]
    if options.output_format == "table":
        layout.say_wrapped(_headline(ranking))
        _print_table(_by_platform(rows), _TABLE_LIMIT if options.limit is None else options.limit)
        for note in ["", *notes] if notes else ():
            layout.say_wrapped(note)
    else:
        _print_data(_by_platform(rows), options)
        for note in notes:
            warn(note)


def _print_data(platforms: list[list[Row]], options: TopOptions) -> None:
    kept = (row for group in platforms for row in group[: options.limit or None])
    values = ([row["platform"], *(row[name] for name in _COLUMNS)] for row in kept)
    print_rows([options.dimension, *_COLUMNS], values, options.output_format)


def _families(rows: list[Row]) -> set[str]:
    return {row["family_id"] for row in rows}


def _count_families(number: int, kind: str = "") -> str:
    return counted(number, f"{kind} family".strip(), f"{kind} families".strip())


def _headline(ranking: Ranking) -> str:
    rows = [row for row in ranking.rows if not row["is_muted"]]
    new = _families([row for row in rows if row["is_new"]])
    found = f"{_count_families(len(_families(rows)))}, {len(new):,} new"
    reports = counted(ranking.reports, "report")
    if ranking.reports and not ranking.failed_jobs:
        return f"{reports}: {found}"
    jobs = f"{counted(ranking.failed_jobs, 'failed job')}: {found}, {ranking.unexplained_jobs:,} unexplained"
    return f"{jobs}; with {reports}" if ranking.reports else jobs


def _by_platform(rows: list[Row]) -> list[list[Row]]:
    """The platform with the most incidents first, but those that name no GPU last."""
    groups = [list(group) for _, group in groupby(rows, lambda row: row["platform"])]
    last = {"cpu": 1, "unknown": 2}
    return sorted(groups, key=lambda group: (last.get(group[0]["platform"], 0), -sum(r["incidents"] for r in group)))


def _print_table(platforms: list[list[Row]], limit: int) -> None:
    shown = [row for group in platforms for row in group[: limit or None]]
    cells = {name: cell for name, cell in _CELLS.items() if any(map(cell, shown))}
    table = [["#", "family", *cells]]
    table += [[str(row["rank"]), row["family_id"], *(cell(row) for cell in cells.values())] for row in shown]
    heading, *leads = layout.leads(table, right={0, *range(2, len(table[0]))})
    is_narrow = layout.width() - len(heading) < _NARROWEST_TITLE
    lead_of = iter(leads)
    # Said of every family, it is said once, in a note.
    scopes = {} if _ran_on_one_platform([row for group in platforms for row in group]) else _SCOPES
    for group in platforms:
        say(f"\n{' '.join(group[0]['platform'].split())}: {_count_families(len(group))}")
        say(f" {heading}{'' if is_narrow else 'title'}".rstrip())
        for row in group[: limit or None]:
            title = layout.joined(row["is_new"] and "[NEW]", row["title"], scopes.get(row["scope"]), between=" ")
            _print_family(title, f" {next(lead_of)}", heading.index("family") + 1 if is_narrow else None)
        if 0 < limit < len(group):
            say(f" ... and {len(group) - limit:,} more (--limit 0 shows all)")


def _ran_on_one_platform(rows: list[Row]) -> bool:
    return {row["scope"] for row in rows} - {None} == {"never_ran_elsewhere"}


def _print_family(text: str, lead: str, title_indent: int | None) -> None:
    if title_indent is None:
        layout.say_wrapped(text, lead)
    else:
        say(lead.rstrip())
        layout.say_wrapped(text, " " * (title_indent + 2))


def _hidden(ranking: Ranking, wanted: list[Row], rows: list[Row], options: TopOptions) -> Iterator[str]:
    if others := len(_families(wanted) - _families(rows)):
        start = "Not shown:" if rows else "No GPU families here, but"
        yield f"{start} {_count_families(others)} with no GPU error or GPU backend. See `failmine top --all`."
    if muted := len(_families([row for row in ranking.rows if row["is_muted"]])):
        yield f"Hidden: {_count_families(muted, 'muted')}. See `failmine sql muted`."
    if options.only_new and ranking.rows and not wanted:
        yield "No family is new."


def _caveats(ranking: Ranking, rows: list[Row], options: TopOptions) -> Iterator[str]:
    if (unmined := ranking.failed_jobs - ranking.mined_jobs) > 0:
        yield f"Not mined yet: {counted(unmined, 'failed job')}. Run `failmine mine`."
    elif ranking.ungrouped_failures:
        yield f"Not in a family yet: {counted(ranking.ungrouped_failures, 'failure')}. Run `failmine mine`."
    if rows and all(row["rate"] is None for row in rows):
        reason = "no passing job is stored" if ranking.failed_jobs else "reports have no attempts to be a share of"
        yield f"No rates: {reason}." + " Ranked by incidents instead." * (options.measure == "rate")
    if _ran_on_one_platform(rows):
        yield "No job ran on another platform, so nothing says that these families are specific to theirs."
    if rows and options.measure == "hours" and all(row["hours_lost"] is None for row in rows):
        yield "No hours: no failed job has a duration. Ranked by incidents instead."


def _why_empty(connection: Connection, ranking: Ranking, selection: Selection) -> str:
    (lake,) = fetch(
        connection,
        """select count(*) as documents, max(created_at) as newest, list_sort(list(distinct project)) as projects,
            (select count(*) from stored.diagnoses) as mined, count(text_id) as texts from stored.documents""",
    )
    if not lake["documents"]:
        return layout.EMPTY_LAKE
    if lake["texts"] and not lake["mined"]:
        return "Nothing is mined yet. Run `failmine mine`."
    if selection.project and selection.project.lower() not in map(str.lower, lake["projects"]):
        nearest = difflib.get_close_matches(selection.project, lake["projects"], n=_CHOICES_SHOWN, cutoff=0)
        return f"No project is named {selection.project}. The nearest: {', '.join(nearest)}."
    if ranking.finished_jobs:
        return f"{counted(ranking.finished_jobs, 'job')} finished, and none failed."
    newest = f" The newest document is from {layout.minute(lake['newest'])} UTC." if lake["newest"] else ""
    nothing = "No failure was found" if selection == Selection() else "No finished job or report of a failure matches"
    return f"{nothing}.{newest} `failmine status` shows what the lake holds."
