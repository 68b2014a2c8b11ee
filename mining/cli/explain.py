"""`failmine explain`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mining.cli.options import config_option, format_option
from mining.cli.output import counted, print_rows, say, warn

if TYPE_CHECKING:
    from mining.records import Document, Kind, Limits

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
    """The file, or standard input, read and redacted as `pull` would."""
    from mining.records import Document
    from mining.sources.files.texts import read_text
    from mining.text.decoding import well_formed
    from mining.text.kinds import reads_like_log
    from mining.text.redaction import redact

    text, was_cut = read_text(Path(file), limits)
    if was_cut:
        warn(f"{file}: only its head and tail were read; limits.log_bytes is {limits.log_bytes:,}")
    kind: Kind = "ci_job" if reads_like_log(text) else "report"
    return Document(origin="file", external_id=file, kind=kind, project="local", text=redact(well_formed(text)))
