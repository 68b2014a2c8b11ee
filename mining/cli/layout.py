"""Lays out text for a person to read, to the width of the terminal."""

import os
import shutil
import sys
import textwrap
from collections.abc import Collection, Sequence
from itertools import groupby

from mining.cli.output import say
from mining.present.sections import Cell, More, Section, Sentence, Verbatim
from mining.text.cells import markdown_text
from mining.text.figures import joined

_UNLIMITED = 10_000
_NARROWEST = 40


def print_sections(sections: Sequence[Section], output_format: str) -> None:
    """For a terminal, or as Markdown."""
    for number, section in enumerate(sections):
        if number:
            say()
        (_markdown_section if output_format == "markdown" else _terminal_section)(section)


def text_of(said: Cell | More) -> str:
    if isinstance(said, More):
        return f"... {said.text} (--all)"
    return said.in_terminal if isinstance(said, Sentence) else said


def _terminal_section(section: Section) -> None:
    say_wrapped(section.heading)
    for _, run in groupby(section.lines, lambda line: isinstance(line, tuple) and len(line)):
        lines = list(run)
        say_columns([list(map(text_of, line)) for line in lines if isinstance(line, tuple)])
        for line in lines:
            if isinstance(line, Verbatim):
                _say_verbatim(line)
            elif not isinstance(line, tuple):
                say_wrapped(text_of(line), "  ")


def _say_verbatim(block: Verbatim) -> None:
    for line in block.text.expandtabs(4).split("\n"):
        if block.is_command:
            say(f"    {line}")
        else:
            pieces = textwrap.wrap(line, width(), initial_indent="  | ", subsequent_indent="  |     ")
            say("\n".join(pieces) or "  |")


def _markdown_section(section: Section) -> None:
    say(f"### {markdown_text(section.heading)}\n")
    for line in section.lines:
        if isinstance(line, Verbatim):
            say(f"\n{line.in_markdown}\n")
        else:
            cells = list(map(text_of, line if isinstance(line, tuple) else [line]))
            say(("- " if cells[0] else "  ") + markdown_text(joined(*cells, between=": ")))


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
