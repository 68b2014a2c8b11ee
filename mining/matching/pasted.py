"""One text that someone asks about, prepared as `pull` would store it."""

import os
from pathlib import Path

from mining.progress import Progress
from mining.records import Document, Limits
from mining.sources.files.streams import Text
from mining.sources.files.texts import read_text, undecoded
from mining.text.cutting import cut_to
from mining.text.decoding import well_formed
from mining.text.kinds import reads_like_log
from mining.text.redaction import redact


def pasted_document(log: str | os.PathLike[str], limits: Limits, progress: Progress) -> Document:
    """A string is the text itself. A path is a file, and the path `-` is standard input."""
    text, was_cut, is_undecoded = (
        Text(*cut_to(log, limits.log_bytes)) if isinstance(log, str) else read_text(Path(log), limits)
    )
    if was_cut:
        progress.notice(f"only its head and tail were read: limits.log_bytes is {limits.log_bytes:,}")
    if is_undecoded:
        progress.notice(undecoded(str(log), None).message)
    return Document(
        origin="pasted",
        external_id="",
        kind="ci_job" if reads_like_log(text) else "report",
        project="local",
        text=redact(well_formed(text)),
        log_status="undecoded" if is_undecoded else "cut" if was_cut else None,
    )
