"""`failmine search`."""

from datetime import datetime
from typing import TYPE_CHECKING

import click

from mining.cli.layout import say_columns
from mining.cli.options import MOMENT, format_option, lake_options
from mining.cli.output import print_records, say, warn
from mining.errors import UsageError
from mining.text.figures import counted, day, joined, minute
from mining.text.job_names import shown_name

if TYPE_CHECKING:
    from mining.analytics.search import FoundFamily, TextSearch
    from mining.config import Config


@click.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--logs", "in_logs", is_flag=True, help="Search the stored text for the phrase, and list the lines.")
@click.option("--since", type=MOMENT, help="With --logs: from this time [default: the last 7 days that have text].")
@click.option("--until", type=MOMENT, help="With --logs: before this time.")
@click.option("--project", help="Only this project.")
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True, help="The most rows.")
@format_option
@lake_options
def search(
    config: "Config",
    words: tuple[str, ...],
    in_logs: bool,
    since: datetime | None,
    until: datetime | None,
    project: str | None,
    limit: int,
    output_format: str,
) -> None:
    """Find families by words, an error line, a test, a code or an id.

    \b
    failmine search nccl timeout
    failmine search test_ragged_batch
    failmine search "CUDA driver error: 901"
    failmine search --logs "Xid 79" --since 30d
    """
    from mining.analytics import search as searching
    from mining.analytics.connection import reading_views
    from mining.lake.lake import Lake

    if (since or until) and not in_logs:
        raise UsageError("--since and --until bound a search of the text: add --logs")
    typed = " ".join(words)
    with reading_views(Lake.open(config.location), config.views) as database:
        if in_logs:
            found = searching.search_texts(database, typed, since=since, until=until, project=project, limit=limit)
            _tell_lines(found, output_format)
        else:
            families = searching.search_families(database, typed, project=project, rules=config.rules)
            _tell_families(families[:limit], output_format)
            if len(families) > limit:
                warn(f"These are the best {limit:,} of {len(families):,} families. Raise --limit to see more.")


def _tell_families(families: list["FoundFamily"], output_format: str) -> None:
    from mining.analytics.search import FoundFamily

    if output_format != "table":
        print_records(FoundFamily, families, output_format)
    elif families:
        rows = [
            (one.family_id, f"{one.incidents:,}", day(one.last_seen), one.matched, _described(one)) for one in families
        ]
        say_columns([("Family", "Incidents", "Last seen", "Found by", "Title"), *rows], right=[1], indent="")
    if not families:
        warn("No family matches. Try fewer words, or --logs to search the text itself.")


def _described(family: "FoundFamily") -> str:
    notes = joined(family.owner, *family.tickets)
    return f"{family.title} ({notes})" if notes else family.title


def _tell_lines(found: "TextSearch", output_format: str) -> None:
    from mining.analytics.search import FoundLine

    if output_format != "table":
        print_records(FoundLine, found.lines, output_format)
    else:
        for hit in found.lines:
            family = hit.family_id and f"family {hit.family_id}"
            where = (minute(hit.created_at), shown_name(vars(hit)) or hit.title, family, hit.url or hit.external_id)
            say(joined(*where, between="  "))
            say(f"  {hit.line}: {hit.text}" + (f"  ({hit.matches:,} times)" if hit.matches > 1 else ""))
    since = f" since {minute(found.since)}" if found.since else ""
    warn(
        joined(
            f"Found in {len(found.lines):,} of {counted(found.searched, 'text')}{since}.",
            found.unread and f"{found.unread:,} older ones were not searched: raise --limit.",
            found.dropped and f"Retention has dropped {found.dropped:,} more.",
            between=" ",
        )
    )
