"""Runs a person's SQL, or a named query, without letting it change the lake."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb

from mining import dates
from mining.analytics import catalog, ids
from mining.analytics.connection import Connection, connect
from mining.errors import UsageError
from mining.lake.database import lake_errors
from mining.lake.lake import Lake

# These can only read, or change the session's own memory: no other database can be attached to it.
_HARMLESS = {"SELECT", "CREATE", "INSERT", "UPDATE", "DELETE", "MERGE_INTO", "ALTER", "DROP", "EXPLAIN", "TRANSACTION"}
_EXPLAIN = re.compile(r"explain\s+(?:analy[sz]e\b|\((?!\s*(?:select|from|with)\b)[^()]*\))?", re.IGNORECASE)
# Functions and statements that write a file of their own, or run SQL that has not been checked.
_WRITERS = re.compile(
    r"\b(enable_logging|enable_profiling|json_execute_serialized_sql|\w+_external_resource\w*|query)\s*\("
    r"|\b(persistent secret|copy)\b"
)
_SETS_VARIABLE = re.compile(r"(re)?set\s+variable\b", re.IGNORECASE)
# Words of a query that looks at the catalog, and so needs every view with its comments.
_CATALOG_WORDS = re.compile(
    r"show|information_schema|pg_\w+|duckdb_\w+|sqlite_\w+|pragma\w*|query_table|stored|internal"
)
_BATCH_ROWS = 2048


@dataclass(frozen=True)
class Result:
    columns: list[str]
    rows: Iterator[Sequence[Any]]


def statement_of(query: str) -> str:
    """The SQL of a named query, or the query itself."""
    name = query.strip().rstrip(";").removesuffix(".sql").replace("-", "_").lower()
    if not re.fullmatch(r"\w+", name) or name in ("show", "describe", "checkpoint", "vacuum"):
        return query
    if name in catalog.named_queries():
        return catalog.named_queries()[name].statement
    if name in (view.name for view in catalog.public_views()):
        return f"from {name}"
    nearest = difflib.get_close_matches(name, catalog.named_queries(), n=1)
    hint = f"did you mean {nearest[0]}? " if nearest else ""
    raise UsageError(f"there is no query named {query.strip()!r}; {hint}`failmine sql --list` shows them all")


def open_session(lake: Lake, trunk_branches: Sequence[str], sql: str | None = None) -> Connection:
    """A connection whose settings are locked. Given the SQL that it will run, it has only the views for that."""
    names = catalog.names_in(sql or "show")
    wants_all = any(map(_CATALOG_WORDS.fullmatch, names))
    connection = connect(lake, trunk_branches, None if wants_all else [*names, *(ids.VIEWS * ("family" in names))])
    connection.execute("set python_enable_replacements = false; set lock_configuration = true")
    return connection


def prepare(connection: Connection, query: str, parameters: Mapping[str, str]) -> tuple[str, dict[str, object]]:
    """Run all statements but the last. Give that one, with the values of its parameters."""
    sql = statement_of(query)
    with sql_errors():
        statements = connection.extract_statements(sql)
        if not statements:
            raise UsageError("the query is empty")
        for statement in statements:
            _refuse_writes(connection, statement)
        wanted = {name for statement in statements for name in statement.named_parameters}
        values = _values(connection, wanted, parameters, is_named=sql != query)
        *earlier, last = [(each.query, {name: values[name] for name in each.named_parameters}) for each in statements]
        for text, its_values in earlier:
            connection.execute(text, its_values)
    return last


def run(connection: Connection, query: str, parameters: Mapping[str, str]) -> Result:
    """The rows of the query's last statement, read as they are asked for."""
    statement, values = prepare(connection, query, parameters)
    with sql_errors():
        connection.execute(statement, values)
        names = [column[0] for column in connection.description or ()]
        first = connection.fetchmany(_BATCH_ROWS) if names else []
    return Result(_distinct(names), _rows(connection, first))


@contextmanager
def sql_errors() -> Iterator[None]:
    """A mistake in a query is a usage error, in DuckDB's own words."""
    try:
        with lake_errors():
            yield
    except duckdb.Error as error:
        raise UsageError(str(error).strip()) from error


def _rows(connection: Connection, batch: list[Any]) -> Iterator[Sequence[Any]]:
    while batch:
        yield from batch
        with sql_errors():
            batch = connection.fetchmany(_BATCH_ROWS)


def _distinct(names: list[str]) -> list[str]:
    """JSON would keep only one of two columns of the same name."""
    distinct: list[str] = []
    for name in names:
        candidates = (f"{name}_{number}" if number else name for number in range(len(names) + 1))
        distinct.append(next(candidate for candidate in candidates if candidate not in distinct))
    return distinct


def _refuse_writes(connection: Connection, statement: duckdb.Statement) -> None:
    code = _code_of(statement.query)
    kind = statement.type.name
    if writer := _WRITERS.search(code):
        kind = (writer[1] or writer[2]).upper()
    if kind not in _HARMLESS and not (kind == "SET" and _SETS_VARIABLE.match(code)):
        raise UsageError(
            f"`failmine sql` only reads, so it does not run {kind}. To save rows, use --out FILE; "
            "for a database of your own, `failmine export`"
        )
    if explain := _EXPLAIN.match(code):
        for inner in connection.extract_statements(code[explain.end() :]):
            _refuse_writes(connection, inner)


def _code_of(sql: str) -> str:
    """The statement in lower case, without comments, quotes around names, or the contents of strings."""
    data = sql.encode()
    tokens = duckdb.tokenize(sql)
    ends = [start for start, _ in tokens[1:]] + [len(data)]
    words = []
    for (start, kind), end in zip(tokens, ends, strict=True):
        word = re.split(r"--|/\*", data[start:end].decode(errors="replace"))[0].strip().strip('"')
        words.append("''" if kind == duckdb.token_type.string_const else word)
    return " ".join(filter(None, words)).lower()


def _values(connection: Connection, wanted: set[str], given: Mapping[str, str], *, is_named: bool) -> dict[str, object]:
    if unknown := set(given) - wanted:
        takes = f"it takes {', '.join(sorted(wanted))}" if wanted else "it takes none"
        raise UsageError(f"the query has no parameter {min(unknown)}; {takes}")
    if (missing := wanted - set(given)) and not is_named:
        raise UsageError(f"the query needs a value for ${min(missing)}: add --param {min(missing)}=VALUE")
    return {name: _value(connection, name, given[name]) if name in given else None for name in wanted}


def _value(connection: Connection, name: str, text: str) -> object:
    try:
        if name in ("since", "until"):
            return dates.parse_moment(text)
        if name == "week":
            return dates.parse_week(text)
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{name}: {error}") from error
    return ids.resolve_family(connection, text) if name == "family" else text
