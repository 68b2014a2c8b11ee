"""`failmine logs`."""

from datetime import datetime
from typing import TYPE_CHECKING

import click

from mining.cli.options import MOMENT, format_option, lake_options
from mining.cli.output import print_records, say, warn
from mining.present import phrases
from mining.text.figures import counted, joined, minute
from mining.text.job_names import shown_name

if TYPE_CHECKING:
    from mining.analytics.occurrences import Occurrence
    from mining.config import Config

_SHOWN_IN_A_TABLE = 50


@click.command()
@click.argument("family")
@click.option("--context", type=click.IntRange(0, 1000), default=3, show_default=True, help="Lines before and after.")
@click.option("--since", type=MOMENT, help="From this time, such as 2026-01-31 or 7d.")
@click.option("--until", type=MOMENT, help="Before this time.")
@click.option("--project", help="Only this project.")
@click.option("--job", metavar="TEXT", help="Only this job: its whole name, or part of it.")
@click.option(
    "--limit", type=click.IntRange(min=1), help=f"The most rows [default: {_SHOWN_IN_A_TABLE} in a table, else all]."
)
@format_option
@lake_options
def logs(
    config: "Config",
    family: str,
    context: int,
    since: datetime | None,
    until: datetime | None,
    project: str | None,
    job: str | None,
    limit: int | None,
    output_format: str,
) -> None:
    """List each occurrence of a family with its log's lines, newest first.

    FAMILY is an id from `failmine top` or `failmine search`, or just its start.

    \b
    failmine logs 3f2a --context 10
    """
    from mining.analytics import ids, occurrences
    from mining.analytics.connection import reading_views
    from mining.lake.lake import Lake

    with reading_views(Lake.open(config.location), config.views) as database:
        found = occurrences.occurrences(
            database,
            ids.resolve_family(database, family),
            context=context,
            since=since,
            until=until,
            project=project,
            job=job,
            limit=limit or (_SHOWN_IN_A_TABLE if output_format == "table" else None),
        )
    if output_format == "table":
        for occurrence in found.page:
            _tell(occurrence)
    else:
        print_records(occurrences.Occurrence, found.page, output_format, context=_context_text)
    if len(found.page) < found.total:
        warn(f"These are the newest {len(found.page):,} of {found.total:,}; --limit shows more.")
    elif not found.page:
        warn("The family has no such occurrence.")


def _context_text(one: "Occurrence") -> str:
    return "\n".join(line.text for line in one.context) or one.excerpt


def _tell(one: "Occurrence") -> None:
    code = joined(f"#{one.pull_request}" if one.pull_request else one.branch, (one.commit or "")[:9], between=" ")
    platform = one.backend != "unknown" and phrases.platform(one.backend, one.accelerator)
    machine = joined(one.gpu_model or platform, one.runner, between=" ")
    say(joined(minute(one.created_at), shown_name(vars(one)) or one.title, code, machine, between="  "))
    say(f"  {one.url or one.external_id}")
    others = one.failures > 1 and f"and {counted(one.failures - 1, 'more failure')}"
    if about := joined(one.test_id, others, one.role != "cause" and f"role: {one.role}"):
        say(f"  {about}")
    for line in one.context:
        say(f"{'>' if line.number == one.error_line else ' '} {line.number:>6} | {line.text}".rstrip())
    if not one.context and one.excerpt:
        say(f"  The text is no longer kept. Its excerpt, around line {one.error_line}:")
        say("\n".join(f"         | {line}" for line in one.excerpt.splitlines()))
    say()
