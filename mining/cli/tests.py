"""`failmine tests`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from mining.cli.health_table import health_options, most_rows, print_by_gpu, print_strips, tell_of_more
from mining.cli.layout import say_wrapped
from mining.cli.output import print_columns, say, warn
from mining.text.figures import counted

if TYPE_CHECKING:
    from mining.analytics.tests import TestList
    from mining.config import Config
    from mining.records import Row


@click.command()
@click.option("--test", help="Only these tests: a whole id, part of one, or a pattern with *.")
@click.option(
    "--skip-list",
    "runner",
    type=click.Choice(("pytest", "gtest", "ctest"), case_sensitive=False),
    help="Print the flaky tests for this runner to skip, and the evidence for each on standard error.",
)
@health_options
def tests(
    config: "Config",
    runner: str | None,
    states: Sequence[str],
    platform: str | None,
    by_gpu: bool,
    limit: int | None,
    output_format: str,
    **filters: str | None,
) -> None:
    """List the tests that have failed on the trunk, in each job, the worst first.

    \b
    What is red:           failmine tests
    Across the hardware:   failmine tests --by-gpu --test test_rope
    To skip in pytest:     failmine tests --skip-list pytest > skip_flaky.py
    """
    from mining.analytics import tests as asking
    from mining.analytics.connection import reading_views
    from mining.analytics.jobs import columns_of
    from mining.analytics.queue import Selection
    from mining.lake.lake import Lake

    if runner and (states or by_gpu or limit or output_format != "table"):
        raise click.UsageError("--skip-list prints its own format: leave out --state, --by-gpu, --limit and --format")
    selection, most = Selection(since=None, until=None, **filters), most_rows(limit, output_format)
    with reading_views(Lake.open(config.location), config.views) as database:
        if runner:
            _print_skip_list(runner, asking.skippable(database, selection, platform))
        elif by_gpu:
            print_by_gpu(asking.tests_side_by_side(database, selection, states, platform), "test", most, output_format)
        else:
            found = asking.test_list(database, selection, states, platform, limit=most)
            if output_format == "table":
                _print_table(found, is_filtered=bool(states or platform or any(filters.values())))
            else:
                columns = columns_of(database, "test_health")
                print_columns(columns, found.rows, output_format)


def _print_table(found: "TestList", *, is_filtered: bool) -> None:
    from mining.present import health

    if not found.rows:
        say("No test that has failed on a trunk matches." if is_filtered else health.NO_TESTS)
        return
    say_wrapped(f"{health.states(found.counts, 'test')}, counted in each job. {health.MARKS_IN_WORDS}")
    say()
    print_strips(found.rows, "Test", lambda row: f"{row['test_id']} in {health.job_name(row)}")
    tell_of_more(found.total - len(found.rows))


def _print_skip_list(runner: str, flaky: dict[str, list["Row"]]) -> None:
    from mining.present import skip_lists

    found = skip_lists.with_evidence(runner, flaky)
    say(skip_lists.RUNNERS[runner].write(found))
    for test, evidence in found.items():
        warn(f"{test}\n  {evidence}")
    warn(f"{counted(len(found), 'flaky test')} to skip.")
