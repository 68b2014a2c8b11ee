"""Builds the tables of `sql/derived/` as Parquet, in a folder that is named for all that their rows depend on.

So a build cannot go stale unnoticed: after a change to the lake, its readers look for another folder, and compute in
memory what is not there. Any build can be deleted at any time.
"""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import cache
from itertools import pairwise
from pathlib import Path

import duckdb

from mining import dates
from mining.digests import digest
from mining.lake.location import Location
from mining.lake.schema.documents import DOCUMENTS
from mining.lake.schema.spec import TableSpec
from mining.warehouse import catalog
from mining.warehouse.database import STORED, Database, lake_errors

FOLDER = "_derived"
# Written last, with each file's name and digest.
_MARKER = "built.json"
_INPUTS = "build/inputs"
# The rows of `_INPUTS`, by a digest of what they came from. A run asks three times or more, and each takes 25 ms.
_inputs_read: dict[str, object] = {}


def _place_of(database: Database) -> Location:
    """Where the build for this database's snapshot and settings belongs."""
    files = {spec: database.snapshot(spec).files for spec in _tables_read()}
    # A time that leaves out no row asks for the present.
    as_of = database.as_of if any(database.has_later_rows(*table) for table in files.items()) else None
    times = [file.spans.get("created_at") for file in files[DOCUMENTS]]
    newest = max(span[1] for span in times if span) if times and all(times) else None
    settings = (database.settings.of_the_build, as_of, _inputs_of(database, newest))
    return database.lake.location / FOLDER / digest(version(), repr(settings), *_file_names(database, files))


def _inputs_of(database: Database, newest: datetime | None) -> object:
    used = catalog.in_order_of_need(catalog.sources_in(catalog.statement(_INPUTS)))
    names = _file_names(database, (spec for name, spec in STORED.items() if name in used))
    key = digest(repr((database.settings, database.as_of, newest)), *names)
    if key not in _inputs_read:
        _inputs_read[key] = database.run(_INPUTS, newest=newest).fetchall()
    return _inputs_read[key]


def _file_names(database: Database, tables: Iterable[TableSpec]) -> list[str]:
    return [f"{spec.name}/{file.name}" for spec in tables for file in database.snapshot(spec).files]


def found_for(database: Database) -> dict[str, Location]:
    """Each table's file in the build that this database can read. Empty if there is no such build."""
    if not (database.lake.location / FOLDER).names():
        return {}
    with lake_errors():
        place = _place_of(database)
    return {name.partition("-")[0]: place / name for name in _digests_in(place) or ()}


def _digests_in(place: Location) -> dict[str, str] | None:
    """By file name. Empty while the build is unfinished, and None if its marker is damaged."""
    try:
        return dict(json.loads((place / _MARKER).read_bytes() or "{}"))
    except (ValueError, TypeError):
        return None


def build(database: Database) -> bool:
    """True if it was not there yet.

    Two runs may build the same rows at once, in different orders. Files are named for their bytes, so that neither
    replaces one that the other's marker lists, or that a reader has open.
    """
    if database.built:
        return False
    # Imported here because readers, which also load this module, never need its threads.
    from mining.warehouse.computing import parquet_files

    place = _place_of(database)
    digests = {}
    for table, data in parquet_files(database):
        name = f"{table}-{digest(data)}.parquet"
        (place / name).write_bytes(data)
        digests[name] = digest(data)
    (place / _MARKER).write_bytes(json.dumps(digests).encode())
    return True


def delete_old_builds(lake: Location, grace: timedelta) -> None:
    """Those that a later build replaced more than `grace` ago. Until then a reader may still have them open."""
    folder = lake / FOLDER
    files = sorted((info.mtime, Path(info.path).parent.name) for info in folder.listing(recursive=True) if info.is_file)
    written = {name: time for time, name in files}
    for name, successor in pairwise(sorted(written, key=written.__getitem__)):
        if written[successor] <= dates.now() - grace:
            delete(folder / name)


def delete(place: Location) -> None:
    (place / _MARKER).delete()
    place.delete_folder()


def damaged_builds(lake: Location) -> Iterator[Location]:
    for place in (lake / FOLDER / name for name in (lake / FOLDER).names()):
        digests = _digests_in(place)
        is_whole = digests is not None and all(
            digest((place / name).read_bytes() or b"") == expected for name, expected in digests.items()
        )
        # The marker is deleted first, so a build that still has it was not just being deleted.
        if not is_whole and (place / _MARKER).exists():
            yield place


@cache
def _tables_read() -> list[TableSpec]:
    """The stored tables that the build reads, other than through the views whose rows `_INPUTS` digests."""
    digested = catalog.sources_in(catalog.statement(_INPUTS))
    used = catalog.in_order_of_need(catalog.derived_tables(), digested.__contains__)
    return [spec for name, spec in STORED.items() if name in used]


@cache
def version() -> str:
    """Changes with any statement that the build runs."""
    used = (catalog.definition_of(name) for name in catalog.in_order_of_need(catalog.derived_tables()))
    # DuckDB's hashes stand for ids in these tables, and may differ between its versions.
    return digest(duckdb.__version__, *(file.statement for file in used if file))
