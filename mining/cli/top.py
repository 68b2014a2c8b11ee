"""`failmine top`."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import click

from mining.cli.options import MOMENT, format_option, lake_options

if TYPE_CHECKING:
    from mining.config import Config

_DIMENSIONS = {
    "backend": ("backend", "platform"),
    "gpu_arch": ("arch", "architecture", "gpu_arch"),
    "gpu_model": ("model", "gpu", "gpu_model"),
    "os": ("os",),
    "project": ("project",),
}
_MEASURES = {
    "incidents": ("incidents", "count"),
    "rate": ("rate", "failure_rate"),
    "hours": ("hours", "hours_lost", "job_hours", "cost"),
}
_ROWS = {"family": ("family",), "error_code": ("code", "error_code"), "category": ("category", "kind")}


@click.command()
@click.option("--since", type=MOMENT, help="Start of the window: 24h, 7d, yesterday, 2026-01-31 or 2026-W05.")
@click.option("--until", type=MOMENT, help="End of the window. Jobs at or after it are left out.")
@click.option("--project", metavar="NAME", help="Only this project.")
@click.option(
    "--platform", metavar="NAME", help="Only this backend, such as rocm; or this value of what --by splits by."
)
@click.option("--branch", metavar="NAME", help="Only jobs on this branch.")
@click.option("--commit", metavar="SHA", help="Only jobs at this commit; its start is enough.")
@click.option("--run", metavar="ID", help="Only the jobs of this run.")
@click.option("--job", metavar="TEXT", help="Only these jobs: a whole name, part of one, or a pattern with *.")
@click.option("--test", metavar="TEXT", help="Only these tests: a whole id, part of one, or a pattern with *.")
@click.option("--active", "only_active", is_flag=True, help="Only families that are new, active or returned.")
@click.option("--owner", metavar="NAME", help="Only the families of this owner.")
@click.option("--unowned", "only_unowned", is_flag=True, help="Only families that have no owner.")
@click.option("--new", "only_new", is_flag=True, help="Only families first seen since --since, or in the last 7 days.")
@click.option("--all", "with_non_gpu", is_flag=True, help="Also families that are unrelated to a GPU.")
@click.option(
    "--by",
    multiple=True,
    metavar="WORD",
    help="Split by backend (default), arch, model, os or project; rank by incidents (default), rate or hours; "
    "a row for each family (default), code or category. Give one of each as --by arch,rate.",
)
@click.option(
    "--list",
    "jobs",
    type=click.Choice(["failed", "unexplained", "no-reason", "partly-explained"]),
    help="List failed jobs in place of families: all of them, or those that are not fully explained.",
)
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    metavar="N",
    help="Families for each platform; 0 is all [default: 10 in a table, else all].",
)
@format_option
@lake_options
def top(
    config: "Config",
    by: Sequence[str],
    since: datetime | None,
    until: datetime | None,
    only_new: bool,
    only_active: bool,
    only_unowned: bool,
    with_non_gpu: bool,
    jobs: str | None,
    limit: int | None,
    output_format: str,
    **filters: str | None,
) -> None:
    """Rank the failure families on each platform.

    \b
    This morning:      failmine top --since 24h
    To hand out:       failmine top --active --unowned
    One red commit:    failmine top --commit 3f2a9c1 --all
    No cause found:    failmine top --since 24h --list unexplained
    What costs most:   failmine top --since 30d --by hours
    """
    from mining.analytics.queue import Choice, Selection
    from mining.cli.top_table import TopOptions, print_top

    if since and until and since >= until:
        raise click.UsageError(f"--since ({since:%Y-%m-%d %H:%M}) must be before --until ({until:%Y-%m-%d %H:%M})")
    if empty := [name for name, value in filters.items() if value is not None and not value.strip()]:
        raise click.UsageError(f"--{empty[0]} is empty")
    owner, platform = filters.pop("owner"), filters.pop("platform")
    if owner and only_unowned:
        raise click.UsageError("give only one of --owner and --unowned")
    dimension, measure, rows = _parsed(by)
    choice = Choice(
        dimension=dimension,
        platform=platform,
        measure=measure,
        only_new=only_new,
        only_active=only_active,
        only_unowned=only_unowned,
        owner=owner,
        with_non_gpu=with_non_gpu,
    )
    selection, kind = Selection(since=since, until=until, **filters), None if rows == "family" else rows
    print_top(
        config,
        TopOptions(selection=selection, choice=choice, kind=kind, jobs=jobs, limit=limit, output_format=output_format),
    )


def _parsed(by: Sequence[str]) -> tuple[str, str, str]:
    """The dimension, the measure, and what a row is."""
    words = {word.strip().lower().replace("-", "_") for given in by for word in given.split(",")}
    known = _DIMENSIONS | _MEASURES | _ROWS
    if unknown := words.difference(*known.values()):
        choices = ", ".join(spellings[0] for spellings in known.values())
        raise click.UsageError(f"--by does not take {min(unknown)!r}; it takes {choices}")
    measure, rows = _one_of(_MEASURES, words), _one_of(_ROWS, words)
    if measure == "rate" and rows != "family":
        raise click.UsageError("only families have rates: with --by code or category, rank by incidents or hours")
    return _one_of(_DIMENSIONS, words), measure, rows


def _one_of(choices: dict[str, tuple[str, ...]], words: set[str]) -> str:
    """The choice that the words name, else the first."""
    named = [name for name, spellings in choices.items() if words.intersection(spellings)]
    if len(named) > 1:
        raise click.UsageError(f"--by takes only one of {' and '.join(named)}")
    return next(iter(named or choices))
