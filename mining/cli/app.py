"""The `failmine` command. Its subcommands import heavy libraries only when they run, so that help is quick."""

import atexit
import gc
import importlib
import io
import os
import sys

import click

from mining.cli.output import warn
from mining.errors import FailmineError

# In the order that help lists them. Each is the function of that name in the module of that name.
COMMANDS = (
    "demo",
    "run",
    "serve",
    "top",
    "jobs",
    "tests",
    "show",
    "logs",
    "search",
    "explain",
    "match",
    "verdict",
    "report",
    "alert",
    "sql",
    "family",
    "teach",
    "pull",
    "mine",
    "status",
    "init",
    "export",
    "verify",
    "compact",
    "redact",
)
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"mining.cli.{cmd_name}"), cmd_name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="failmine")
def failmine() -> None:
    """Find which CI failures keep coming back, on which hardware, and whether that is getting better.

    \b
    Try it:          failmine demo
    Your own logs:   failmine run path/to/logs
    A repository:    failmine run https://github.com/OWNER/REPO
    """


def invoke(arguments: list[str]) -> int:
    """Run one command line and give its exit code. No traceback reaches the user unless FAILMINE_DEBUG is set."""
    try:
        return int(failmine.main(arguments, prog_name="failmine", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        warn(f"failmine: {error.format_message()}")
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        warn("failmine: interrupted. What was stored is kept; run the same command to go on")
        return _INTERRUPTED
    except Exception as error:
        if os.environ.get("FAILMINE_DEBUG"):
            raise
        warn(f"failmine: {_described(error)}")
        return error.exit_code if isinstance(error, FailmineError) else 1


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Nothing here multiplies dense matrices, and starting those threads is a third of importing NumPy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching all that was imported for cycles, often at first and again at exit, is a sixth of a short command.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    sys.exit(invoke(sys.argv[1:]))


def _described(error: Exception) -> str:
    if isinstance(error, FailmineError | OSError):
        return str(error)
    return f"unexpected {type(error).__name__}: {' '.join(str(error).split())} (FAILMINE_DEBUG=1 shows where)"
