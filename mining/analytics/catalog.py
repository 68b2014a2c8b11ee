"""The views, macros and named queries in `sql/`, with what their headers say about them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mining.assets import bundled

_HEADER = re.compile(r"(?:--.*\n)*")
_ENTRY = re.compile(r"\$?(\w+): (.+)")
_NAME = re.compile(r"(?:\b(?:internal|stored)\.)?\w+")
_COMMENT = re.compile(r"^\s*--.*", re.MULTILINE)


@dataclass(frozen=True)
class SqlFile:
    """One statement. Its header is a description, then a `name: meaning` line for each column or parameter."""

    name: str
    description: str
    entries: Mapping[str, str]
    statement: str

    @property
    def summary(self) -> str:
        """The first sentence of the description."""
        return self.description.partition(". ")[0].rstrip(".") + "."

    @property
    def is_view(self) -> bool:
        return self.statement.startswith("create view")

    @property
    def is_public(self) -> bool:
        return "." not in self.name


@cache
def definitions() -> dict[str, SqlFile]:
    """Every view and macro, by its name in DuckDB."""
    folder = bundled("sql") / "views"
    files = (_read(path, folder) for path in sorted(folder.rglob("*.sql")))
    return {file.name: file for file in files}


@cache
def named_queries() -> dict[str, SqlFile]:
    folder = bundled("sql") / "queries"
    return {path.stem: _read(path, folder) for path in sorted(folder.glob("*.sql"))}


def public_views() -> list[SqlFile]:
    return [file for file in definitions().values() if file.is_public and file.is_view]


def names_in(sql: str) -> list[str]:
    """Every word that might name a view, macro or stored table. A word too many only costs time."""
    return list(dict.fromkeys(_NAME.findall(_COMMENT.sub("", sql).lower().replace('"', ""))))


def in_order_of_need(names: Iterable[str]) -> list[SqlFile]:
    """The definitions of those names, each after all that it uses."""
    ordered: dict[str, SqlFile] = {}

    def add(name: str, within: frozenset[str]) -> None:
        file = definitions().get(name)
        if file and name not in ordered and name not in within:
            for used in _sources_in(file.statement):
                add(used, within | {name})
            ordered[name] = file

    for name in names:
        add(name, frozenset())
    return list(ordered.values())


def _sources_in(statement: str) -> list[str]:
    # Stricter than `names_in`, because columns are named like views too.
    return re.findall(r"(?:\b(?:from|join) +|(?=\binternal\.))([\w.]+)", _COMMENT.sub("", statement))


def _read(path: Path, folder: Path) -> SqlFile:
    text = path.read_text(encoding="utf-8")
    header = _HEADER.match(text)[0]  # type: ignore[index]
    lines = [line.removeprefix("--").strip() for line in header.splitlines()]
    blank = lines.index("") if "" in lines else len(lines)
    entries = {entry[1]: entry[2] for line in lines[blank:] if (entry := _ENTRY.fullmatch(line))}
    name = ".".join(path.relative_to(folder).with_suffix("").parts)
    return SqlFile(name, " ".join(lines[:blank]), entries, text[len(header) :].strip())
