"""Remembers which data files a step has read, so that a night reads only the new ones. Files never change."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from mining import dates
from mining.lake.lake import Lake
from mining.lake.log import DataFile
from mining.lake.schema.pulls import MARKS


class Bookmark(NamedTuple):
    step: str
    # A digest of all else that the step's result depends on. When it changes, every file is unread again.
    inputs: str = ""


# The files of documents in which nothing is left to mine, and the files of texts whose documents are all stored.
MINED = Bookmark("mined")


def read_files(lake: Lake, bookmark: Bookmark) -> set[str]:
    marks = [json.loads(value) for value in lake[MARKS].find("name", [bookmark.step])["value"].to_pylist()]
    return {name for mark in marks if mark["inputs"] == bookmark.inputs for name in mark["files"]}


def unread(lake: Lake, bookmark: Bookmark, files: Iterable[DataFile]) -> list[DataFile]:
    read = read_files(lake, bookmark)
    return [file for file in files if file.name not in read]


def mark_read(lake: Lake, bookmark: Bookmark, files: Iterable[DataFile]) -> None:
    """From now on these files count as read, and no others. Call once the step's result is committed."""
    names = {file.name for file in files}
    if names != read_files(lake, bookmark):
        value = json.dumps({"inputs": bookmark.inputs, "files": sorted(names)})
        lake[MARKS].upsert([{"name": bookmark.step, "value": value, "stored_at": dates.now()}])


def forget(lake: Lake, bookmark: Bookmark) -> None:
    """Have the step read every file again."""
    mark_read(lake, bookmark, ())
