"""Prints or saves what a query gives, and lists what there is to query."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mining.analytics import queries
from mining.analytics.files import outside, staged_in
from mining.cli import layout
from mining.cli.output import print_rows, say, warn
from mining.errors import UsageError
from mining.lake.lake import Lake
from mining.warehouse import catalog
from mining.warehouse.database import Database

_FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".md": "markdown",
    ".parquet": "parquet",
    ".txt": "table",
}
_ROWS_ON_A_TERMINAL = 1000


class Destination(NamedTuple):
    path: Path
    format: str


def destination(lake: Lake, out: str, output_format: str) -> Destination:
    """The format is that of --format, else of the file's suffix. A .parquet file is always Parquet."""
    path = outside(lake, out)
    if path.exists() and not path.is_file():
        raise UsageError(f"--out takes a file, and {out} is not one")
    by_suffix = _FORMAT_OF_SUFFIX.get(Path(out).suffix.lower())
    if by_suffix is None and output_format == "table":
        raise UsageError(f"cannot tell a format from {out}: end it in {', '.join(_FORMAT_OF_SUFFIX)}, or add --format")
    is_asked = output_format != "table" and by_suffix != "parquet"
    return Destination(path, output_format if is_asked else str(by_suffix))


def save(session: Database, query: queries.Query, parameters: Mapping[str, str], to: Destination) -> None:
    with staged_in(to.path.parent) as stage:
        file = stage / to.path.name
        if to.format == "parquet":
            queries.write_parquet(session, query, parameters, file)
        else:
            result = queries.run(session, query, parameters)
            with file.open("w", encoding="utf-8", newline="") as stream, redirect_stdout(stream):
                print_rows(result.columns, result.rows, to.format)
    warn(f"Wrote {to.path}")


def print_result(result: queries.Result, output_format: str) -> None:
    if not result.columns:
        return
    is_on_screen = output_format == "table" and sys.stdout.isatty()
    print_rows(result.columns, islice(result.rows, _ROWS_ON_A_TERMINAL if is_on_screen else None), output_format)
    if next(result.rows, None) is not None:
        warn(f"Those are the first {_ROWS_ON_A_TERMINAL:,} rows. For all, use --format csv, --out FILE or a pipe.")


def print_catalog(output_format: str) -> None:
    views = [("view", view.name, list[str](), view.summary) for view in catalog.public_views()]
    named = [("query", file.name, list(file.entries), file.summary) for file in catalog.named_queries().values()]
    if output_format != "table":
        print_rows(["kind", "name", "parameters", "description"], [*views, *named], output_format)
        return
    say("Views:")
    layout.say_columns([(name, summary) for _, name, _, summary in views])
    say("\nNamed queries, with the parameters that each takes:")
    layout.say_columns(
        [(name, f"{summary} [{', '.join(takes)}]".removesuffix(" []")) for _, name, takes, summary in named]
    )
