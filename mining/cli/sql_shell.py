"""The shell of `failmine sql`. It also runs a script from a pipe, which stops at its first mistake."""

import contextlib
import sys
from collections.abc import Iterator, Mapping

from mining.analytics import queries
from mining.analytics.connection import columns_of
from mining.cli import layout
from mining.cli.output import FORMATS, say, warn
from mining.cli.sql_output import print_catalog, print_result
from mining.errors import FailmineError, UsageError
from mining.warehouse import catalog
from mining.warehouse.database import Database

_HELP = f"""\
End a statement with ; or type the name of a view or named query.
  .list           the views and named queries
  .columns VIEW   what each column means
  .format NAME    {", ".join(FORMATS)}
  .quit           or Ctrl-D"""
_QUIT = (".quit", ".exit", ".q", "quit", "exit", "\\q")


def shell(session: Database, parameters: Mapping[str, str], output_format: str) -> int:
    is_interactive = sys.stdin.isatty()
    if is_interactive:
        # Importing it gives input() its history and line editing. Windows has none.
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401
        warn(_HELP)
    for entry in _entries(is_interactive):
        if entry.lower().rstrip(";") in _QUIT:
            break
        try:
            output_format = _obey(session, entry, parameters, output_format)
        except (FailmineError, KeyboardInterrupt) as error:
            if not is_interactive:
                raise
            warn(str(error) or "Interrupted")
    return 0


def _entries(is_interactive: bool) -> Iterator[str]:
    held = ""
    while True:
        try:
            line = input(("     ...> " if held else "failmine> ") if is_interactive else "")
        except KeyboardInterrupt:
            if not is_interactive:
                raise
            held = ""
            say()
            continue
        except EOFError:
            if queries.code_of(held):
                yield held
            return
        held += line.removeprefix("\ufeff") + "\n"
        code = queries.code_of(held)
        if code.endswith(";") or _stands_alone(held.strip()):
            yield held.strip()
            held = ""
        elif not code and "/*" not in held:
            held = ""


def _stands_alone(text: str) -> bool:
    word = text.lower()
    return word.startswith(".") or word in (*_QUIT, "help", *catalog.named_queries(), *catalog.definitions())


def _obey(session: Database, entry: str, parameters: Mapping[str, str], output_format: str) -> str:
    """Gives the format for what follows."""
    match entry.lower().rstrip(";").split():
        case [".list" | ".tables"]:
            print_catalog(output_format)
        case [".columns", name] if name in (view.name for view in catalog.public_views()):
            layout.say_columns(columns_of(session.connection, catalog.definitions()[name]))
        case [".format", name] if name in FORMATS:
            return name
        case [".help" | "help"]:
            say(_HELP)
        case [word, *_] if word.startswith("."):
            raise UsageError(f"cannot do {entry}\n{_HELP}")
        case _:
            query = queries.query_of(entry)
            takes = {name for name in parameters if f"${name}" in query.sql.lower()} | queries.variables_of(query)
            used = {name: value for name, value in parameters.items() if name in takes}
            print_result(queries.run(session, query, used), output_format)
    return output_format
