"""Prints rows and messages. Data goes to standard output, all else to standard error, and users' text stays text."""

import csv
import dataclasses
import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from mining.text.cells import cell_text, json_ready, markdown_text, spreadsheet_text, terminal_text

FORMATS = ("table", "csv", "json", "jsonl", "markdown")


def say(text: str = "") -> None:
    sys.stdout.write(terminal_text(text) + "\n")


def warn(text: str) -> None:
    sys.stderr.write(terminal_text(text) + "\n")


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]], output_format: str) -> None:
    """Every format but `table` streams."""
    {"table": _table, "csv": _csv, "json": _json, "jsonl": _jsonl, "markdown": _markdown}[output_format](columns, rows)


def print_columns(columns: Sequence[str], rows: Iterable[Mapping[str, Any]], output_format: str) -> None:
    """Those keys of each row."""
    print_rows(columns, ([row[name] for name in columns] for row in rows), output_format)


def print_records(kind: type[Any], records: Iterable[Any], output_format: str, **cells: Callable[[Any], Any]) -> None:
    """A column for each field of `kind`. `cells` gives some of them another value, from the whole record."""
    names = [field.name for field in dataclasses.fields(kind)]
    rows = ([cells[name](one) if name in cells else getattr(one, name) for name in names] for one in records)
    print_rows(names, rows, output_format)


def _table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    held = list(rows)
    cells = [[terminal_text(cell_text(value)) for value in row] for row in held]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    for index, name in enumerate(columns):
        is_number = any(type(row[index]) in (int, float) for row in held)
        is_short = all(len(row[index]) <= 20 for row in cells)
        heading = Text(terminal_text(name))
        table.add_column(heading, justify="right" if is_number else "left", no_wrap=is_short, overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    # A pipe has no width to fit.
    console = Console(width=None if sys.stdout.isatty() else 10_000, highlight=False)
    with console.capture() as captured:
        console.print(table)
    sys.stdout.writelines(line.rstrip() + "\n" for line in captured.get().splitlines())


def _csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A file or pipe gets every character. A terminal gets none that it would obey."""
    shown = terminal_text if sys.stdout.isatty() else str
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows([shown(spreadsheet_text(value)) for value in row] for row in chain([columns], rows))


def _objects(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterable[str]:
    return (json.dumps(dict(zip(columns, map(json_ready, row), strict=True))) for row in rows)


def _json(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    sys.stdout.write("[")
    sys.stdout.writelines(("," if n else "") + "\n  " + text for n, text in enumerate(_objects(columns, rows)))
    sys.stdout.write("\n]\n")


def _jsonl(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    sys.stdout.writelines(text + "\n" for text in _objects(columns, rows))


def _markdown(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    say("| " + " | ".join(map(markdown_text, columns)) + " |")
    say("|" + " --- |" * len(columns))
    for row in rows:
        say("| " + " | ".join(markdown_text(cell_text(value)) for value in row) + " |")
