"""`failmine jobs`."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from mining.cli.health_table import health_options, most_rows, print_by_gpu, print_strips, tell_of_more
from mining.cli.layout import say_wrapped
from mining.cli.output import print_columns, say

if TYPE_CHECKING:
    from mining.config import Config


@click.command()
@health_options
def jobs(
    config: "Config",
    states: Sequence[str],
    project: str | None,
    job: str | None,
    branch: str | None,
    platform: str | None,
    by_gpu: bool,
    limit: int | None,
    output_format: str,
) -> None:
    """List the trunk's jobs, the worst first, whether or not a log says why they fail.

    \b
    What is red:           failmine jobs
    On one GPU:            failmine jobs --platform MI300X --state broken
    Across the hardware:   failmine jobs --by-gpu
    """
    from mining.analytics.connection import reading_views
    from mining.analytics.jobs import columns_of, job_rows
    from mining.analytics.queue import Selection
    from mining.lake.lake import Lake
    from mining.present import health

    selection, most = Selection(project=project, job=job, branch=branch), most_rows(limit, output_format)
    with reading_views(Lake.open(config.location), config.views) as database:
        rows = job_rows(database, selection, () if by_gpu else states, platform)
        columns = columns_of(database, "job_health")
    if by_gpu:
        from mining.analytics.hardware_table import name_without_hardware, side_by_side

        print_by_gpu(side_by_side(rows, name_without_hardware, states), "job", most, output_format)
    elif output_format != "table":
        print_columns(columns, rows[:most], output_format)
    elif rows:
        counts = Counter(row["state"] for row in rows)
        say_wrapped(f"{health.states(counts, 'job')}. X is a red run; the latest is on the right.")
        say()
        print_strips(rows[:most], "Job", health.job_name)
        tell_of_more(len(rows) - len(rows[:most]))
    else:
        say("No trunk job matches." if states or project or job or branch or platform else health.NO_JOBS)
