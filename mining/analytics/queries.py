"""Runs a person's SQL, or a named query, without letting it change the lake."""

import difflib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import duckdb

from mining import dates
from mining.analytics import ids
from mining.analytics.connection import Database, open_for_person
from mining.errors import UsageError
from mining.lake.lake import Lake
from mining.warehouse import catalog
from mining.warehouse.database import lake_errors
from mining.warehouse.settings import ViewSettings

# These can only read, or change the session's own memory: no other database can be attached to it.
_HARMLESS = {"SELECT", "CREATE", "INSERT", "UPDATE", "DELETE", "MERGE_INTO", "ALTER", "DROP", "EXPLAIN", "TRANSACTION"}
_SETS_VARIABLE = re.compile(r"(re)?set variable\b")
_EXPLAINS_QUERY = re.compile(
    r"explain (analy[sz]e |\( (?!select|from|with)[^()]*\) )?(\( )*(select|from|with|values)\b"
)
# Harmless kinds of statement that yet write a file, or run SQL that has not been checked.
_WRITERS = re.compile(
    r"\b(enable_logging|enable_profiling|json_execute_serialized_sql|\w+_external_resource\w*|query) \("
    r"|\bpersistent secret\b|\bimport database\b|\bimport_database\b|\bcopy (\(|\S+( \. \S+)*( \([^()]*\))? to\b)"
)
# A query that looks at the catalog needs every view, with its comments.
_READS_CATALOG = re.compile(r"\b(show|describe|information_schema|(pg|duckdb|sqlite)_\w+|pragma\w*|query_table)\b")
_ONE_WORD_STATEMENTS = ("show", "describe", "begin", "commit", "rollback")
_BATCH_ROWS = 2048


@dataclass(frozen=True)
class Query:
    sql: str
    # The parameters of a named query or a file are optional: null unless given.
    is_named: bool = False


@dataclass(frozen=True)
class Result:
    columns: list[str]
    rows: Iterator[Sequence[Any]]


def query_of(text: str) -> Query:
    """What a person means: a .sql file, a named query, a view, or else SQL."""
    given = text.strip().rstrip(";")
    if given.lower().endswith(".sql") and os.path.isfile(given):  # noqa: PTH113, which raises for long SQL
        from mining.text.decoding import decode

        return Query(decode(Path(given).read_bytes()), is_named=True)
    name = given.lower().removesuffix(".sql").replace("-", "_")
    if name in catalog.named_queries():
        return Query(catalog.named_queries()[name].statement, is_named=True)
    views = [view.name for view in catalog.public_views()]
    if name in views:
        return Query(f"from {name}")
    if re.fullmatch(r"\S+\.sql", given.lower()):
        raise UsageError(f"there is no file {given}")
    if re.fullmatch(r"[a-z]\w*", name) and name not in _ONE_WORD_STATEMENTS:
        nearest = difflib.get_close_matches(name, [*catalog.named_queries(), *views], n=1)
        hint = f"did you mean {nearest[0]}? " if nearest else ""
        raise UsageError(f"no view or query is named {given!r}; {hint}`failmine sql --list` shows them all")
    return Query(text)


def open_session(lake: Lake, settings: ViewSettings, query: Query | None = None) -> Database:
    """A connection whose settings are locked. Given the query that it will run, it has only the views for that."""
    views = catalog.names_in(query.sql) if query and not _READS_CATALOG.search(code_of(query.sql)) else None
    session = open_for_person(lake, settings, views)
    session.connection.execute("set python_enable_replacements = false; set lock_configuration = true")
    return session


def run(session: Database, query: Query, parameters: Mapping[str, str]) -> Result:
    """The rows of the query's last statement, read as they are asked for."""
    with sql_errors():
        statement, values = _up_to_last(session, query, parameters)
        session.connection.execute(statement.query, values)
        has_rows = statement.type.name in ("SELECT", "EXPLAIN")
        names = [column[0] for column in session.connection.description] if has_rows else []
        first = session.connection.fetchmany(_BATCH_ROWS) if has_rows else []
    return Result(_distinct(names), _rows(session, first))


def write_parquet(session: Database, query: Query, parameters: Mapping[str, str], file: Path) -> None:
    with sql_errors():
        statement, values = _up_to_last(session, query, parameters)
        if statement.type.name != "SELECT":
            raise UsageError("the last statement gives no rows to write")
        session.connection.sql(statement.query, params=values or None).to_parquet(str(file), compression="zstd")


def variables_of(query: Query) -> set[str]:
    """The parameters of the named queries that it selects from."""
    named = (catalog.named_queries().get(name.removeprefix("queries.")) for name in catalog.names_in(query.sql))
    return {name for file in named if file for name in file.entries}


def code_of(sql: str) -> str:
    """The SQL in lower case, without comments, quotes around names, or the contents of strings."""
    data = sql.encode(errors="replace")
    tokens = duckdb.tokenize(data.decode())
    words = []
    for (start, kind), (end, _) in pairwise([*tokens, (len(data), None)]):
        word = re.split(r"--|/\*", data[start:end].decode(errors="replace"))[0].strip()
        is_string = kind == duckdb.token_type.string_const
        words.append("''" if is_string else word.strip('"'))
    return " ".join(filter(None, words)).lower()


def _up_to_last(
    session: Database, query: Query, parameters: Mapping[str, str]
) -> tuple[duckdb.Statement, dict[str, object]]:
    """Check every statement, and run all but the last. Gives that one, with the values of its parameters."""
    # Checked before parsing too, because DuckDB runs some pragmas as it parses them.
    if writer := _WRITERS.search(code_of(query.sql)):
        raise _refusal(writer[0].strip("; (").upper())
    statements = session.connection.extract_statements(query.sql)
    if not statements:
        raise UsageError("the query is empty")
    for statement in statements:
        _refuse_writes(statement)
    wanted = {name.lower() for statement in statements for name in statement.named_parameters}
    variables = {name: text for name, text in parameters.items() if name in variables_of(query)}
    for name, text in variables.items():
        session.connection.execute(f"set variable {name} = ?", [_value(session, name, text)])
    own = {name: text for name, text in parameters.items() if name in wanted or name not in variables}
    values = _values(session, wanted, own, is_named=query.is_named)
    *earlier, last = [(each, {name: values[name.lower()] for name in each.named_parameters}) for each in statements]
    for statement, its_values in earlier:
        session.connection.execute(statement.query, its_values)
    return last


@contextmanager
def sql_errors() -> Iterator[None]:
    """A mistake in a query is a usage error, in DuckDB's own words."""
    try:
        with lake_errors():
            yield
    except duckdb.Error as error:
        raise UsageError(str(error).strip()) from error


def _rows(session: Database, batch: list[Any]) -> Iterator[Sequence[Any]]:
    while batch:
        yield from batch
        with sql_errors():
            batch = session.connection.fetchmany(_BATCH_ROWS)


def _distinct(names: list[str]) -> list[str]:
    """JSON would keep only one of two columns of the same name."""
    distinct: list[str] = []
    for name in names:
        candidates = (f"{name}_{number}" if number else name for number in range(len(names) + 1))
        distinct.append(next(candidate for candidate in candidates if candidate not in distinct))
    return distinct


def _refuse_writes(statement: duckdb.Statement) -> None:
    code, kind = code_of(statement.query), statement.type.name
    if kind not in _HARMLESS and not _SETS_VARIABLE.match(code):
        raise _refusal(code.partition(" ")[0].upper() or kind)
    # EXPLAIN ANALYZE runs what it explains.
    if kind == "EXPLAIN" and not _EXPLAINS_QUERY.match(code):
        raise _refusal("EXPLAIN of anything but a query")


def _refusal(what: str) -> UsageError:
    return UsageError(
        f"`failmine sql` only reads, so it does not run {what}. To save rows, use --out FILE; "
        "for a database of your own, `failmine export`"
    )


def _values(session: Database, wanted: set[str], given: Mapping[str, str], *, is_named: bool) -> dict[str, object]:
    if unknown := set(given) - wanted:
        takes = f"it takes {', '.join(sorted(wanted))}" if wanted else "it takes none"
        raise UsageError(f"the query has no parameter {min(unknown)}; {takes}")
    if (missing := wanted - set(given)) and not is_named:
        raise UsageError(f"the query needs a value for ${min(missing)}: add --param {min(missing)}=VALUE")
    return {name: _value(session, name, given[name]) if name in given else None for name in wanted}


def _value(session: Database, name: str, text: str) -> object:
    try:
        if name in ("since", "until"):
            return dates.parse_moment(text)
        if name == "week":
            return dates.parse_week(text)
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{name}: {error}") from error
    return ids.resolve_family(session, text) if name == "family" else text
