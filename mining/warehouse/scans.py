"""SQL that reads a given set of the lake's Parquet files."""

import re
import uuid
from collections.abc import Callable, Sequence

from mining.lake.location import Location, storage_errors
from mining.lake.log import DataFile
from mining.lake.schema import COLUMNS
from mining.lake.schema.spec import TableSpec

# Gives an Arrow dataset a name in SQL.
_Register = Callable[[str, object], None]
_COLUMN_MAP = "map(varchar, struct(name varchar, type varchar, default_value varchar))"


def sql_text(text: str) -> str:
    """A string literal, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def table_scan(register: _Register, lake: Location, spec: TableSpec, files: Sequence[DataFile]) -> str:
    """The files' rows, with the table's declared columns: null where a file is older than the column."""
    types = {name: COLUMNS[name][0] for name in spec.columns}
    places = [lake / spec.name / file.name for file in files]
    if not files:
        return "select " + ", ".join(f'null::{kind} as "{name}"' for name, kind in types.items()) + " where false"
    if lake.is_s3:
        return _s3_scan(register, places, spec)
    # As one string, which DuckDB parses and binds in half the time of a map of structs.
    columns = ", ".join(f'{name}={{name: {name}, type: "{kind}", default_value: NULL}}' for name, kind in types.items())
    # Joins are planned by this count. DuckDB would guess it from the first file.
    rows = sum(file.rows for file in files)
    return _disk_scan(places, f", schema = '{{{columns}}}'::{_COLUMN_MAP}, explicit_cardinality = {rows}")


def file_scan(register: _Register, place: Location) -> str:
    return _s3_scan(register, [place], None) if place.is_s3 else _disk_scan([place], "")


def _disk_scan(places: Sequence[Location], options: str) -> str:
    paths = ", ".join(sql_text(re.sub(r"[*?[]", r"[\g<0>]", place.uri)) for place in places)
    return f"select * from read_parquet([{paths}], hive_partitioning = false{options})"


def _s3_scan(register: _Register, places: Sequence[Location], spec: TableSpec | None) -> str:
    # DuckDB's own S3 client is an extension that it would have to download.
    from pyarrow import dataset

    from mining.lake.parquet import arrow_schema

    paths, filesystem, form = [place.path for place in places], places[0].filesystem, dataset.ParquetFileFormat()
    with storage_errors(f"cannot read {places[0]}"):
        columns = arrow_schema(spec) if spec else form.inspect(paths[0], filesystem)
        name = f"_s3_{uuid.uuid4().hex}"
        register(name, dataset.FileSystemDataset.from_paths(paths, columns, form, filesystem))
    return f"select * from {name}"
