"""The files in `sql/`, with what their headers say about them and what each one uses.

`views/` defines views and macros, `derived/` the views whose rows mining builds ahead, `interim/` those that only the
build itself reads, and `queries/` the named queries. Any other folder holds the statements of one part of the program.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from mining.assets import bundled

_HEADER = re.compile(r"(?:--.*\n)*")
_ENTRY = re.compile(r"\$?(\w+): (.+)")
_NAME = re.compile(r"(?:\b(?:internal|stored|queries)\.)?\w+")
_COMMENT = re.compile(r"^\s*--.*", re.MULTILINE)
_SOURCE = re.compile(r"(?:\b(?:from|join)\s+|(?=\b(?:internal|stored)\.))([\w.]+)")


@dataclass(frozen=True)
class SqlFile:
    """One statement. Its header is a description, then a `name: meaning` line for each column or parameter."""

    name: str
    description: str
    entries: Mapping[str, str]
    statement: str
    folder: str

    @property
    def is_derived(self) -> bool:
        """Whether its rows are computed once, as a table."""
        return self.folder in ("derived", "interim")

    @property
    def summary(self) -> str:
        """The first sentence of the description."""
        return self.description.partition(". ")[0].rstrip(".") + "."

    @property
    def is_view(self) -> bool:
        return self.statement.startswith("create view")

    @property
    def query(self) -> str:
        """A view's statement, without its name."""
        return self.statement.removeprefix(f"create view {self.name} as").rstrip(";")

    @property
    def is_public(self) -> bool:
        return "." not in self.name


@cache
def definitions() -> dict[str, SqlFile]:
    """Every view and macro, by its name in DuckDB."""
    folders = (bundled("sql") / name for name in ("views", "derived", "interim"))
    files = (_read(path, folder) for folder in folders for path in sorted(folder.rglob("*.sql")))
    return {file.name: file for file in files}


@cache
def named_queries() -> dict[str, SqlFile]:
    folder = bundled("sql") / "queries"
    return {path.stem: _read(path, folder) for path in sorted(folder.glob("*.sql"))}


@cache
def selectable_queries() -> dict[str, SqlFile]:
    """Each named query as a view. Its parameters are DuckDB variables, which are null until they are set."""
    return {f"queries.{name}": replace(file, statement=_selectable(file)) for name, file in named_queries().items()}


def definition_of(name: str) -> SqlFile | None:
    return definitions().get(name) or (selectable_queries().get(name) if name.startswith("queries.") else None)


def public_views() -> list[SqlFile]:
    return [file for name, file in sorted(definitions().items()) if file.is_public and file.is_view]


def derived_tables() -> list[str]:
    """Those that a build keeps."""
    return [name for name, file in definitions().items() if file.folder == "derived"]


@cache
def statement(name: str) -> str:
    """The statement in `sql/NAME.sql`."""
    folder = bundled("sql")
    return _read(folder / f"{name}.sql", folder).statement


def names_in(sql: str) -> list[str]:
    """Every word that might name a view, macro or stored table. A word too many only costs time."""
    return list(dict.fromkeys(_NAME.findall(_COMMENT.sub("", sql).lower().replace('"', ""))))


@cache
def sources_in(sql: str) -> tuple[str, ...]:
    """What a statement of ours selects from or calls. Stricter than `names_in`: columns are named like views too."""
    return tuple(dict.fromkeys(_SOURCE.findall(_COMMENT.sub("", sql))))


def in_order_of_need(names: Iterable[str], is_at_hand: Callable[[str], bool] = lambda _: False) -> list[str]:
    """Those names and all that their definitions use, each after what it uses. What is at hand uses nothing."""
    ordered: dict[str, None] = {}

    def add(name: str, within: frozenset[str]) -> None:
        if name not in ordered and name not in within:
            file = definition_of(name)
            for used in sources_in(file.statement) if file and not is_at_hand(name) else ():
                add(used, within | {name})
            ordered[name] = None

    for name in names:
        add(name, frozenset())
    return list(ordered)


def _selectable(query: SqlFile) -> str:
    body = re.sub(r"\$([a-z]\w*)", r"getvariable('\1')", query.statement)
    return f"create view queries.{query.name} as {body}"


def _read(path: Path, folder: Path) -> SqlFile:
    text = path.read_text(encoding="utf-8")
    header = _HEADER.match(text)[0]  # type: ignore[index]
    lines = [line.removeprefix("--").strip() for line in header.splitlines()]
    blank = lines.index("") if "" in lines else len(lines)
    entries = {entry[1]: entry[2] for line in lines[blank:] if (entry := _ENTRY.fullmatch(line))}
    name = ".".join(path.relative_to(folder).with_suffix("").parts)
    return SqlFile(name, " ".join(lines[:blank]), entries, text[len(header) :].strip(), folder.name)
