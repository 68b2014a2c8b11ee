"""Opens a lake, and guards its format version."""

import json
import re
from typing import TYPE_CHECKING

from mining.errors import LakeError, UsageError
from mining.lake import schema
from mining.lake.location import Location
from mining.lake.schema.spec import TableSpec
from mining.records import LAKE_MARKER

if TYPE_CHECKING:
    from mining.lake.table import Table


class NoLakeError(UsageError):
    """Nothing has been stored at the location yet."""


class Lake:
    """A set of Delta tables. Get one from `open` or `open_or_create`."""

    def __init__(self, location: Location, format_reached: int) -> None:
        self.location = location
        # The format that all of it has. While an upgrade is unfinished, its marker states the next one.
        self.format_reached = format_reached
        self._tables: dict[str, Table] = {}

    def __getitem__(self, spec: TableSpec) -> "Table":
        # Imported here because a query needs no pyarrow, which is slow to load.
        from mining.lake.table import Table

        if spec.name not in self._tables:
            self._tables[spec.name] = Table(self.location / spec.name, spec)
        return self._tables[spec.name]

    @classmethod
    def open(cls, location: Location, *, of_any_format: bool = False) -> "Lake":
        """An older lake is refused, unless `of_any_format`: then only its files can be relied on, not its rows."""
        if escape := re.search(r"%[0-9A-Fa-f]{2}", location.uri):
            raise UsageError(f"a lake cannot be at {location}: Delta would read {escape[0]} as a URL escape")
        marker = (location / LAKE_MARKER).read_bytes()
        if marker is None:
            raise NoLakeError(
                f"there is no lake at {location}: start one with `failmine run FOLDER_OR_URL`, or try `failmine demo`"
            )
        found, done = _formats_in(marker, location)
        if found > schema.FORMAT_VERSION:
            raise LakeError(
                f"the lake at {location} has format {found}, and this failmine reads up to "
                f"{schema.FORMAT_VERSION}: upgrade failmine. The lake was not touched"
            )
        if done < schema.FORMAT_VERSION and not of_any_format:
            raise LakeError(f"the lake at {location} has format {done}: `failmine status` upgrades it")
        return cls(location, done)

    @classmethod
    def open_or_create(cls, location: Location) -> "Lake":
        try:
            return cls.open(location)
        except NoLakeError:
            lake = cls(location, schema.FORMAT_VERSION)
            lake.mark(format_version=schema.FORMAT_VERSION)
            return lake

    def mark(self, **versions: int) -> None:
        (self.location / LAKE_MARKER).write_bytes(json.dumps(versions).encode() + b"\n")


def _formats_in(marker: bytes, location: Location) -> tuple[int, int]:
    """The lake's format, and the one that all of it has reached. They differ while a migration is unfinished."""
    try:
        versions = json.loads(marker)
        found = versions["format_version"]
        done = versions.get("migrating_from", found)
    except (ValueError, KeyError, TypeError):
        found = done = None
    if not isinstance(found, int) or not isinstance(done, int) or not 1 <= done <= found:
        raise LakeError(f"{location / LAKE_MARKER} is damaged: it holds no format_version. Restore it from a backup")
    return found, done
