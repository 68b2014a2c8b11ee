"""Joins a table's small files, and deletes the files that no reader can still need."""

from datetime import timedelta
from functools import cache

from mining import dates
from mining.lake import log
from mining.lake.location import storage_errors
from mining.lake.log import DataFile, Snapshot
from mining.lake.table import Change, Table


def join_small_files(table: Table) -> int:
    """Gives how many files fewer the table has. Its rows stay the same."""
    start = table.snapshot()
    small = [file for file in start.files if table.files.is_small(file)]

    @cache
    def joined(files: tuple[DataFile, ...]) -> list[DataFile]:
        return list(table.files.write(part for file in files for part in table.files.read(file)))

    saved = 0

    def plan(snapshot: Snapshot) -> Change:
        nonlocal saved
        # Files that arrive meanwhile wait for the next time, or a busy table would never be done.
        current = set(snapshot.files)
        files = tuple(file for file in small if file in current)
        added, removed = (joined(files), files) if len(files) > 1 else ([], ())
        saved = len(removed) - len(added)
        return added, removed

    table.transact(plan, changes=False)
    return saved


def vacuum(table: Table, grace: timedelta) -> int:
    """Delete replaced files, and those of killed writers, once they are older than `grace`. Gives how many."""
    delta = table.snapshot().delta
    if delta is None:
        return 0
    hours = int(grace / timedelta(hours=1))
    with log.delta_errors(f"cannot vacuum {table.location}"):
        unused = delta.vacuum(hours, dry_run=True, enforce_retention_duration=False, full=True)
        delta.create_checkpoint()
        delta.cleanup_metadata()
    # Deleted here, because Delta's own deletion adds two commits, which would make other writers plan again.
    names = {name.rsplit("/", 1)[-1] for name in unused}
    old = [info for info in table.location.listing() if info.is_file and info.mtime <= dates.now() - grace]
    doomed = [info.path for info in old if info.base_name in names or info.base_name.endswith(".partial")]
    with storage_errors(f"cannot vacuum {table.location}"):
        for path in doomed:
            table.location.filesystem.delete_file(path)
    return len(doomed)
