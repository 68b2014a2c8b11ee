"""Finds the files of a folder on disk."""

import os
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO

from mining.records import LAKE_MARKER, REPORT_MARKER, Limits
from mining.sources.base import Gap
from mining.sources.files.streams import Allowance, File, Unreadable, cause_of

VERSION_CONTROL_FOLDERS = frozenset({".git", ".hg", ".svn", ".bzr", ".jj"})
COMPRESSED_SUFFIXES = ("", ".gz", ".xz", ".zst", ".bz2")


def unreadable(name: object, error: BaseException) -> Gap:
    return Gap("unreadable_file", f"{name}: {cause_of(error)}", is_error=True)


def uncompressed(name: str) -> str:
    return name.rpartition(".")[0] if name.endswith(COMPRESSED_SUFFIXES[1:]) else name


def disk_file(path: Path, limits: Limits, encoding: str | None) -> File:
    resolved = Path(os.path.realpath(path))
    beside = partial(_beside, Path(os.path.realpath(path.parent)), limits, encoding)
    return _file(str(resolved), resolved.stat(), beside, limits, encoding)


def _file(
    path: str, status: os.stat_result, beside: Callable[[str], File], limits: Limits, encoding: str | None
) -> File:
    return File(
        # Read as UTF-8 whatever the locale, which must not change a key.
        key=path if path.isascii() else os.fsencode(path).decode(errors="surrogateescape"),
        modified_s=status.st_mtime,
        open_raw=partial(_open, path),
        beside=beside,
        limits=limits,
        allowance=Allowance(limits, status.st_size),
        encoding=encoding,
        state=_state(status),
    )


def _open(path: str) -> IO[bytes]:
    return Path(path).open("rb")


def _state(status: os.stat_result) -> str:
    # A file that changed within this tick of its file system's clock can change again and keep its times.
    tick_s = 0.02 if status.st_ctime_ns % 10**9 else 2
    if abs(time.time() - status.st_ctime) < tick_s:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def time_of(seconds: float) -> datetime | None:
    """Reproducible builds stamp files with 1970 or 1980, which is no date."""
    try:
        moment = datetime.fromtimestamp(int(seconds), UTC)
    except (OverflowError, OSError, ValueError):
        return None
    return moment if moment.year > 1980 else None


def find_beside(relative: str, find: Callable[[str], File | None]) -> File:
    """The file that a row names. It may have been written on Windows, or compressed since."""
    for spelling in dict.fromkeys((relative, relative.replace("\\", "/"))):
        for suffix in COMPRESSED_SUFFIXES:
            if found := find(spelling + suffix):
                return found
    raise Unreadable("there is no such file")


def outside_the_folder() -> Unreadable:
    return Unreadable("it is outside the import's folder")


def _beside(folder: Path, limits: Limits, encoding: str | None, relative: str) -> File:
    """`folder` is a real path, with no link in it."""

    def find(name: str) -> File | None:
        if "\0" in name:
            return None
        path = Path(os.path.realpath(folder / os.fsdecode(name.encode(errors="surrogateescape"))))
        if not path.is_relative_to(folder):
            raise outside_the_folder()
        if not path.is_file():
            return None
        return _file(str(path), path.stat(), partial(_beside, path.parent, limits, encoding), limits, encoding)

    return find_beside(relative, find)


def files_under(root: Path, limits: Limits, encoding: str | None) -> Iterator[File | Gap]:
    """Each file once, in a fixed order. Links are followed only as far as they stay inside `root`."""
    root = Path(os.path.realpath(root))
    if (root / LAKE_MARKER).exists():
        yield Gap("unreadable_file", f"{root}: this is a lake, not a folder of logs; give it as --lake", is_error=True)
    waiting = [root]
    while waiting:
        folder = waiting.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            yield unreadable(folder, error)
            continue
        if LAKE_MARKER in entries or REPORT_MARKER in entries:
            continue
        beside, inner = partial(_beside, folder, limits, encoding), []
        for name, entry in sorted(entries.items()):
            try:
                if entry.is_file(follow_symlinks=False):
                    yield _file(entry.path, entry.stat(), beside, limits, encoding)
                elif entry.is_symlink():
                    yield from _link(folder / name, root)
                elif not entry.is_dir():
                    yield Gap("special_file", f"{entry.path}: skipped a pipe, socket or device")
                elif name not in VERSION_CONTROL_FOLDERS:
                    inner.append(folder / name)
            except OSError as error:
                yield unreadable(entry.path, error)
        waiting += reversed(inner)


def _link(path: Path, root: Path) -> Iterator[Gap]:
    target = Path(os.path.realpath(path))
    if not os.path.exists(target) or path.is_relative_to(target):  # noqa: PTH110
        yield Gap("broken_link", f"{path}: skipped a link that loops or leads nowhere")
    elif not target.is_relative_to(root):
        yield Gap("link_outside", f"{path}: skipped a link to {target}; name that as a target to read it")
