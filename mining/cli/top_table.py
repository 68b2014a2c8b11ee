"""Prints the queue."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from mining.analytics import health
from mining.analytics.connection import Database, reading_views
from mining.analytics.queue import Choice, Queue, QueueEntry, Selection, by_platform, kinds, queue
from mining.cli import layout, top_jobs
from mining.cli.output import print_rows, say, warn
from mining.config import Config
from mining.errors import UsageError
from mining.lake.lake import Lake
from mining.present import phrases, queue_notes
from mining.records import Row
from mining.text.figures import day, joined

_TABLE_LIMIT = 10
# With less room than this for titles, each family takes two lines.
_NARROWEST_TITLE = 45
_MEMBERS_NAMED = 3
_FAMILY_COLUMNS = """rank family_id title incidents failed_jobs reports total_jobs rate rate_low rate_high hours_lost
    is_gpu is_new scope first_seen last_seen projects state reason quiet_days absent_days clean_jobs outbreak_id owner
    tickets is_status_only accelerator"""
_KIND_COLUMNS = "incidents failed_jobs reports families projects hours_lost last_seen family_ids"
_CELLS: dict[str, Callable[[Row], str]] = {
    "jobs": lambda row: f"{row['failed_jobs']:,}" if row["failed_jobs"] else "",
    "rate (95%)": lambda row: phrases.rate(row) if "rate" in row else "",
    "hours": lambda row: "" if row["hours_lost"] is None else f"{row['hours_lost']:,.1f}",
    "reports": lambda row: f"{row['reports']:,}" if row["reports"] else "",
    "families": lambda row: f"{row['families']:,}" if "families" in row else "",
    "projects": lambda row: f"{row['projects']:,}" if row["projects"] > 1 else "",
    "last seen": lambda row: day(row["last_seen"]),
    "state": lambda row: row.get("state") or "",
}


@dataclass(frozen=True, kw_only=True)
class TopOptions:
    selection: Selection = field(default_factory=Selection)
    choice: Choice = field(default_factory=Choice)
    # error_code or category, to roll families up by it.
    kind: str | None = None
    # One of `top_jobs.LISTS`, to list those failed jobs in place of families.
    jobs: str | None = None
    # Rows for each platform. 0 is all; None is a screenful in a table, else all.
    limit: int | None = None
    output_format: str = "table"


@dataclass(frozen=True)
class _Entry:
    row: Row
    name: str
    # The title, and any lines under it.
    texts: list[str]


def print_top(config: Config, options: TopOptions | None = None) -> None:
    """What `failmine top` prints."""
    options = options or TopOptions()
    lake = Lake.open(config.location)
    with reading_views(lake, config.views, as_of=options.selection.until, is_frugal=False) as database:
        found = queue(database, options.selection, _with_known_platform(database, options))
        if options.jobs:
            top_jobs.print_list(database, found, options.jobs, options.limit, options.output_format)
            return
        rolled_up = kinds(database, found, options.kind) if options.kind else []
        opening = top_jobs.opening(database, found) if options.output_format == "table" else []
        stale = health.stale_sources(database)
    notes = [note.in_terminal for note in queue_notes.hinted_notes(found)]
    if options.kind and (
        left := {row["family_id"] for row in found.rows}.difference(*(r["family_ids"] for r in rolled_up))
    ):
        notes.append(f"Not shown: {phrases.families(len(left))} with no error code. `--by category` includes them.")
    notes += [phrases.stale(source.name, stale[source.name]) for source in config.sources if source.name in stale]
    if options.output_format == "table":
        for line in opening:
            layout.say_wrapped(line)
        _print_table(_kind_entries(found, rolled_up) if options.kind else _family_entries(found), options)
        for note in ["", *notes] if notes else ():
            layout.say_wrapped(note)
    else:
        _print_data(rolled_up if options.kind else found.rows, options)
        for note in notes:
            warn(note)


def _with_known_platform(database: Database, options: TopOptions) -> Choice:
    choice = options.choice
    if choice.platform is None:
        return choice
    known = database.rows("queue/platforms", dimension=choice.dimension, project=options.selection.project)
    names = phrases.platform_names(known)
    if meant := phrases.platform_meant(choice.platform, names):
        return replace(choice, platform=meant)
    raise UsageError(f"no {choice.dimension} is named {choice.platform!r}; the lake has: {joined(*names) or 'none'}")


def _print_data(rows: list[Row], options: TopOptions) -> None:
    keys = ["platform", *(f"rank name {_KIND_COLUMNS}" if options.kind else _FAMILY_COLUMNS).split()]
    headings = {"platform": options.choice.dimension, "name": options.kind}
    groups = (group[: options.limit or None] for group in by_platform(rows).values())
    kept = (row | {"rank": rank} for group in groups for rank, row in enumerate(group, 1))
    print_rows(
        [headings.get(key) or key for key in keys], ([row[key] for key in keys] for row in kept), options.output_format
    )


def _family_entries(found: Queue) -> dict[str, list[_Entry]]:
    """Under each platform's heading."""
    scopes = {} if queue_notes.ran_on_one_platform(found.rows) else phrases.SCOPE_MARKS
    return {
        f"{_platform(found, platform)}: {queue_notes.size([row for entry in entries for row in entry.rows])}": [
            _family_entry(entry, scopes) for entry in entries
        ]
        for platform, entries in found.platforms.items()
    }


def _platform(found: Queue, name: str) -> str:
    return phrases.platform(name, phrases.accelerators(found.rows)) if found.choice.dimension == "backend" else name


def _family_entry(entry: QueueEntry, scopes: dict[str, str]) -> _Entry:
    row, *others = entry.rows
    owner = row["owner"] and f"owner {row['owner']}"
    marks = (scopes.get(row["scope"]), row["is_status_only"] and phrases.STATUS_ONLY, owner, *row["tickets"][-1:])
    texts = [joined(row["is_new"] and "[NEW]", row["title"], *(f"[{mark}]" for mark in marks if mark), between=" ")]
    if entry.outbreak:
        texts.append(joined(phrases.outbreak(entry.outbreak), entry.outbreak["compare_url"], between=" "))
        texts += [f"+ {other['family_id']}  {other['title']}" for other in others[:_MEMBERS_NAMED]]
        if len(others) > _MEMBERS_NAMED:
            texts.append(f"+ {len(others) - _MEMBERS_NAMED:,} more, which `failmine show {row['family_id']}` lists")
    return _Entry(row, row["family_id"], texts)


def _kind_entries(found: Queue, rows: list[Row]) -> dict[str, list[_Entry]]:
    titles = {row["family_id"]: row["title"] for row in found.rows}
    return {
        _platform(found, platform): [
            _Entry(row, row["name"], [f"{row['family_ids'][0]}  {titles[row['family_ids'][0]]}"]) for row in group
        ]
        for platform, group in by_platform(rows).items()
    }


def _print_table(platforms: dict[str, list[_Entry]], options: TopOptions) -> None:
    limit = _TABLE_LIMIT if options.limit is None else options.limit
    name, text = (options.kind.removeprefix("error_"), "largest family") if options.kind else ("family", "title")
    shown = [ranked for entries in platforms.values() for ranked in enumerate(entries[: limit or None], 1)]
    cells = {heading: cell for heading, cell in _CELLS.items() if any(cell(entry.row) for _, entry in shown)}
    table = [["#", name, *cells]]
    table += [[str(rank), entry.name, *(cell(entry.row) for cell in cells.values())] for rank, entry in shown]
    heading, *leads = layout.leads(table, right={n for n, cell in enumerate(table[0]) if cell not in (name, "state")})
    is_narrow = layout.width() - len(heading) < _NARROWEST_TITLE
    lead_of = iter(leads)
    for platform, entries in platforms.items():
        say(f"\n{' '.join(platform.split())}")
        say(f" {heading}{'' if is_narrow else text}".rstrip())
        for entry in entries[: limit or None]:
            _print_entry(entry.texts, f" {next(lead_of)}", heading.index(name) + 3 if is_narrow else None)
        if 0 < limit < len(entries):
            say(f" ... and {len(entries) - limit:,} more (--limit 0 shows all)")


def _print_entry(texts: list[str], lead: str, indent: int | None) -> None:
    """With an indent, the texts go under the figures and not beside them."""
    if indent is not None:
        say(lead.rstrip())
        lead = " " * indent
    for number, text in enumerate(texts):
        layout.say_wrapped(text, " " * len(lead) if number else lead)
