"""Finds the files of a folder on disk."""

import os
import stat
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from mining.records import LAKE_MARKER, REPORT_MARKER, Limits
from mining.sources.base import Gap
from mining.sources.files.streams import Allowance, File, Unreadable, cause_of

VERSION_CONTROL_FOLDERS = frozenset({".git", ".hg", ".svn", ".bzr", ".jj"})
_COMPRESSED_SUFFIXES = ("", ".gz", ".xz", ".zst", ".bz2")


def unreadable(name: object, error: BaseException) -> Gap:
    return Gap("unreadable_file", f"{name}: {cause_of(error)}", is_error=True)


def disk_file(path: Path, limits: Limits) -> File:
    resolved = Path(os.path.realpath(path))
    return File(
        # Read as UTF-8 whatever the locale, which must not change a key.
        key=os.fsencode(resolved.as_posix()).decode(errors="surrogateescape"),
        modified=time_of(resolved.stat().st_mtime),
        open_raw=lambda: resolved.open("rb"),
        beside=lambda relative: _beside(Path(os.path.realpath(path.parent)), relative, limits),
        limits=limits,
        allowance=Allowance(limits.archive_bytes),
    )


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
        for suffix in _COMPRESSED_SUFFIXES:
            if found := find(spelling + suffix):
                return found
    raise Unreadable("there is no such file")


def outside_the_folder() -> Unreadable:
    return Unreadable("it is outside the import's folder")


def _beside(folder: Path, relative: str, limits: Limits) -> File:
    def find(name: str) -> File | None:
        if "\0" in name:
            return None
        path = Path(os.path.realpath(folder / os.fsdecode(name.encode(errors="surrogateescape"))))
        if not path.is_relative_to(folder):
            raise outside_the_folder()
        return disk_file(path, limits) if path.is_file() else None

    return find_beside(relative, find)


def files_under(root: Path, limits: Limits) -> Iterator[File | Gap]:
    """Each file once, in a fixed order. Links are followed only as far as they stay inside `root`."""
    root = Path(os.path.realpath(root))
    waiting = [root]
    while waiting:
        path = waiting.pop()
        try:
            mode = path.lstat().st_mode
            if stat.S_ISREG(mode):
                yield disk_file(path, limits)
            elif stat.S_ISLNK(mode):
                yield from _link(path, root)
            elif not stat.S_ISDIR(mode):
                yield Gap("special_file", f"{path}: skipped a pipe, socket or device")
            elif (path / LAKE_MARKER).exists():
                if path == root:
                    yield Gap(
                        "unreadable_file",
                        f"{path}: this is a lake, not a folder of logs; give it as --lake",
                        is_error=True,
                    )
            elif path.name not in VERSION_CONTROL_FOLDERS and not (path / REPORT_MARKER).exists():
                waiting += sorted(path.iterdir(), reverse=True)
        except OSError as error:
            yield unreadable(path, error)


def _link(path: Path, root: Path) -> Iterator[Gap]:
    target = Path(os.path.realpath(path))
    if not os.path.exists(target) or path.is_relative_to(target):  # noqa: PTH110
        yield Gap("broken_link", f"{path}: skipped a link that loops or leads nowhere")
    elif not target.is_relative_to(root):
        yield Gap("link_outside", f"{path}: skipped a link to {target}; name that as a target to read it")
