"""What `failmine jobs` and `failmine tests` share: their options, and how they lay out rows."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from mining.cli.layout import leads, say_wrapped
from mining.cli.options import Command, format_option, lake_options
from mining.cli.output import print_rows, say
from mining.text.figures import joined

if TYPE_CHECKING:
    from mining.analytics.hardware_table import HardwareTable
    from mining.records import Row

_STATES = ("broken", "failing", "unknown", "flaky", "passing", "retired")
_ROWS_IN_A_TABLE = 30
_STRIP = 20
_OPTIONS = (
    click.option(
        "--state",
        "states",
        multiple=True,
        type=click.Choice(_STATES, case_sensitive=False),
        help="Only those in this state; may be repeated [default: all but retired].",
    ),
    click.option("--project", help="Only this project."),
    click.option("--job", help="Only these jobs: a whole name, part of one, or a pattern with *."),
    click.option("--branch", help="Only this trunk branch."),
    click.option("--platform", help="Only this backend, GPU model, architecture or system, such as rocm or H100."),
    click.option("--by-gpu", is_flag=True, help="One table with a column for each GPU model."),
    click.option(
        "--limit",
        type=click.IntRange(min=0),
        metavar="N",
        help=f"The most rows; 0 is all [default: {_ROWS_IN_A_TABLE} in a table, else all].",
    ),
    format_option,
    lake_options,
)


def health_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def most_rows(limit: int | None, output_format: str) -> int | None:
    return _ROWS_IN_A_TABLE if limit is None and output_format == "table" else limit or None


def print_strips(rows: Sequence["Row"], heading: str, name_of: Callable[["Row"], str]) -> None:
    """A line for each row, and under it since when and why, if it has failed."""
    from mining.present import health, phrases

    places = [name for name in ("project", "branch") if len({row[name] for row in rows}) > 1]
    cells = [(row["state"], row["results"][-_STRIP:], health.hardware_of_row(row)) for row in rows]
    first, *others = leads([("State", "Latest runs", "Hardware"), *cells], right=[1])
    indent = " " * (max(len(state) for state, *_ in cells) + 2)
    say_wrapped(heading, first)
    for lead, row in zip(others, rows, strict=True):
        say_wrapped(joined(*(row[name] for name in places), name_of(row), between=": "), lead)
        if row["state"] != "passing":
            owner = row["owner"] and phrases.owner(row["owner"])
            cause = f"{health.cause_label(row)} " * bool(row["family_id"]) + health.cause(row)
            say_wrapped(joined(health.standing(row), owner, cause, between=" "), indent)


def print_by_gpu(table: "HardwareTable", noun: str, most: int | None, output_format: str) -> None:
    from mining.present import health

    rows = table.rows[:most]
    kinds = [kind for kind in table.columns if any(kind in row.cells for row in rows)]
    cells = [[health.in_a_cell(row.cells[kind]) if kind in row.cells else None for kind in kinds] for row in rows]
    if output_format != "table":
        values = ([row.project, row.name, *own] for row, own in zip(rows, cells, strict=True))
        print_rows(["project", noun, *kinds], values, output_format)
    elif rows:
        has_projects = len({row.project for row in rows}) > 1
        names = [joined(has_projects and row.project, row.name, between=": ") for row in rows]
        columns = leads(
            [
                [health.hardware(kind, table.columns[kind]) for kind in kinds],
                *([cell or "-" for cell in own] for own in cells),
            ]
        )
        for lead, name in zip(columns, [noun.capitalize(), *names], strict=True):
            say_wrapped(name, lead)
        if any(health.JOB_PASSES in own for own in cells):
            say()
            say_wrapped(health.JOB_PASSES_MEANS)
        tell_of_more(len(table.rows) - len(rows))
    else:
        say(f"No such {noun} is known to have run on two kinds of hardware.")


def tell_of_more(count: int) -> None:
    if count:
        say(f"\nAnd {count:,} more: --limit 0 shows all.")
