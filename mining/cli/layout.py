"""Lays out text for a person to read, to the width of the terminal."""

import os
import shutil
import sys
import textwrap
from collections.abc import Collection, Sequence
from datetime import datetime

from mining.cli.output import say

_UNLIMITED = 10_000
_NARROWEST = 40


def width() -> int:
    """A pipe has no width to fit, unless COLUMNS gives one."""
    if sys.stdout.isatty() or os.environ.get("COLUMNS"):
        return max(shutil.get_terminal_size().columns, _NARROWEST)
    return _UNLIMITED


def say_wrapped(text: str, lead: str = "") -> None:
    """The text after `lead`, with further lines indented to match. Ids, paths and URLs are never broken."""
    lines = textwrap.wrap(text, max(width() - len(lead), 20), break_long_words=False, break_on_hyphens=False)
    say((lead + f"\n{' ' * len(lead)}".join(lines)).rstrip())


def leads(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> list[str]:
    """Each row's cells padded into columns, ready for some text to follow. `right` are the columns of numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "".join(f"{cell:{'>' if index in right else '<'}{widths[index]}}  " for index, cell in enumerate(row))
        for row in rows
    ]


def say_columns(rows: Sequence[Sequence[str]], right: Collection[int] = (), indent: str = "  ") -> None:
    """Aligned rows, of which the last cell wraps."""
    for lead, row in zip(leads([row[:-1] for row in rows], right), rows, strict=True):
        say_wrapped(row[-1], indent + lead)


def percent(share: float) -> str:
    """Two significant digits, but never 100% for less."""
    value = 100 * share
    if 99.5 <= value < 100:
        return f"{min(value, 99.9):.1f}%"
    return f"{value:.0f}%" if value >= 9.95 else f"{float(f'{value:.2g}'):f}".rstrip("0").rstrip(".") + "%"


def rate_with_interval(rate: float | None, low: float, high: float) -> str:
    return "" if rate is None else f"{percent(rate)} ({percent(low)[:-1]}-{percent(high)[:-1]})"


def day(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d}" if moment else ""


def minute(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M}" if moment else ""
