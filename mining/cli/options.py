"""Options that several commands share."""

import functools
import getpass
import sys
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

import click

from mining import dates
from mining.cli.output import FORMATS, say

Command = Callable[..., Any]

lake_option = click.option("--lake", metavar="PATH_OR_S3_URL", help="The lake [default: FAILMINE_LAKE or ./lake].")
config_option = click.option(
    "--config", "config_file", metavar="FILE", help="Configuration file [default: FAILMINE_CONFIG or ./failmine.toml]."
)
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(FORMATS, case_sensitive=False),
    default="table",
    show_default=True,
    help="How to print rows.",
)


def lake_options(command: Command, *, upgrades: bool = True) -> Command:
    """Adds --lake and --config, and passes the command `config: Config` in their place. An older lake is upgraded."""

    @lake_option
    @config_option
    @functools.wraps(command)
    def with_config(*args: Any, lake: str | None, config_file: str | None, **kwargs: Any) -> Any:
        from mining.config import load_config
        from mining.pipeline.upgrade.steps import upgrade

        config = load_config(config_file, lake)
        if upgrades:
            upgrade(config)
        return command(*args, config=config, **kwargs)

    return with_config


class _Typed(click.ParamType):  # type: ignore[type-arg]
    def __init__(self, name: str, parse: Callable[[str], date | datetime]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> date | datetime:
        try:
            return self._parse(str(value))
        except (ValueError, OverflowError) as error:
            self.fail(str(error), param, ctx)


MOMENT = _Typed("when", dates.parse_moment)
WEEK = _Typed("week", dates.parse_week)


def _login() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        # A container may run as a user id that has no name.
        return "unknown"


by_option = click.option(
    "--by",
    metavar="NAME",
    envvar="FAILMINE_USER",
    default=_login,
    help="Who makes the change [default: FAILMINE_USER or your login].",
)


def confirming_options(command: Command) -> Command:
    """Adds --dry-run and --yes, for `is_confirmed`."""
    dry_run = click.option("--dry-run", is_flag=True, help="Only show what would change.")
    yes = click.option("--yes", is_flag=True, help="Do not ask first. A script is never asked.")
    return dry_run(yes(command))


def is_confirmed(question: str, *, dry_run: bool, yes: bool) -> bool:
    is_asked = not yes and sys.stdin.isatty() and sys.stdout.isatty()
    if dry_run or (is_asked and not click.confirm(question)):
        say("Nothing was changed.")
        return False
    return True
