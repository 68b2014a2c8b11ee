"""Writes a result to a file outside the lake."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mining.errors import UsageError
from mining.lake.lake import Lake


def outside(lake: Lake, given: str) -> Path:
    """The path, if it is local and writing there cannot harm the lake."""
    if "://" in given or not given:
        raise UsageError(f"cannot write to {given!r}: give a local path")
    path = Path(given).expanduser().resolve()
    if not lake.location.is_s3 and path.is_relative_to(lake.location.uri):
        raise UsageError(f"{given} is inside the lake, which only failmine's own tables may be written to")
    return path


@contextmanager
def staged_in(folder: Path) -> Iterator[Path]:
    """An empty folder whose files move into `folder` if the block ends well, so that none is left half written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        stage = tempfile.TemporaryDirectory(prefix=".failmine-", dir=folder)
    except OSError as error:
        raise UsageError(f"cannot write in {folder}: {error.strerror}") from error
    with stage as name:
        yield Path(name)
        for file in sorted(Path(name).iterdir()):
            file.replace(folder / file.name)
