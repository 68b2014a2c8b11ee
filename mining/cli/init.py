"""`failmine init`."""

import json
import os
from pathlib import Path

import click

from mining.assets import PACKAGE
from mining.cli.options import config_option
from mining.cli.output import warn
from mining.errors import UsageError
from mining.lake.location import Location

STARTER = PACKAGE / "cli" / "data" / "starter.toml"


@click.command()
@click.option("--lake", metavar="PATH_OR_S3_URL", help="The lake to name in it [default: lake, beside the file].")
@config_option
def init(lake: str | None, config_file: str | None) -> None:
    """Write a commented configuration to start from. It never overwrites a file.

    \b
    failmine init
    """
    from mining.config import DEFAULT_FILE

    path = Path(config_file or os.environ.get("FAILMINE_CONFIG") or DEFAULT_FILE).expanduser()
    text = STARTER.read_text(encoding="utf-8")
    if lake:
        text = text.replace('lake = "lake"', f"lake = {json.dumps(Location.parse(lake).uri, ensure_ascii=False)}", 1)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise UsageError(f"{path} is already there, and was left as it is; --config names another file") from None
    warn(f"Wrote {path}. Add your sources to it, then run `failmine run`")
