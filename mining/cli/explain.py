"""`failmine explain`."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mining.cli.options import config_option, format_option
from mining.cli.output import counted, print_rows, say, warn
from mining.errors import FailmineError, UsageError

if TYPE_CHECKING:
    from mining.records import Document, Limits

SHOWN_FAILURES = 10


@click.command()
@click.argument("file")
@click.option("--all", "show_all", is_flag=True, help=f"Describe every failure, not only the first {SHOWN_FAILURES}.")
@format_option
@config_option
def explain(file: str, show_all: bool, output_format: str, config_file: str | None) -> None:
    """Show the failures in one log or report, and why each was judged as it was.

    FILE may be compressed; - reads standard input. No lake is needed.

    \b
    failmine explain job.log
    gh run view --log-failed | failmine explain -
    """
    from mining.config import load_config
    from mining.diagnosis.diagnose import diagnose
    from mining.diagnosis.explanation import COLUMNS, as_rows, in_words

    config = load_config(config_file)
    diagnosis = diagnose(document_in(file, config.limits), config.rules, config.limits)
    if output_format != "table":
        print_rows(COLUMNS, (list(row.values()) for row in as_rows(diagnosis)), output_format)
        return
    for line in in_words(diagnosis, config.rules, None if show_all else SHOWN_FAILURES):
        say(line)
    if not show_all and (rest := len(diagnosis.failures) - SHOWN_FAILURES) > 0:
        say(f"\n{counted(rest, 'more failure')}: --all shows them.")


def document_in(file: str, limits: "Limits") -> "Document":
    """The one document in a file or on standard input, read and redacted as `pull` would."""
    from mining.text.decoding import well_formed
    from mining.text.redaction import redact

    with tempfile.TemporaryDirectory(prefix="failmine-") as folder:
        path = Path(folder, "standard input") if file == "-" else Path(file)
        if file == "-":
            with path.open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
        documents = _documents(path, limits)
        document = next(documents, None)
        if document is None:
            raise FailmineError(f"{path.name}: it holds no text")
        if next(documents, None):
            raise UsageError(
                f"{path.name} holds several documents. Name one file, or mine them all with `failmine run`"
            )
    return replace(document, text=document.text and redact(well_formed(document.text)))


def _documents(path: Path, limits: "Limits") -> Iterator["Document"]:
    from mining.records import Document
    from mining.sources.base import Context, Gap, Window
    from mining.sources.files.source import FilesSource
    from mining.sources.settings import SourceSettings

    for pulled in FilesSource(SourceSettings(name="explain", type="files", path=path), Context(limits)).pull(Window()):
        if isinstance(pulled, Gap) and pulled.is_error:
            raise FailmineError(pulled.message)
        if isinstance(pulled, Document):
            if pulled.log_status == "cut":
                warn(f"{path.name}: only its head and tail were read; limits.log_bytes is {limits.log_bytes:,}")
            yield pulled
