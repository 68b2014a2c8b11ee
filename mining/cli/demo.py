"""`failmine demo`."""

import json
import shlex
from pathlib import Path

import click

from mining.cli.output import say, warn
from mining.cli.run import run_and_tell
from mining.errors import UsageError

_HEADER = "# Written by `failmine demo`. Every job, report and project in this sample is made up.\n"


@click.command()
@click.argument("folder", default="failmine-demo", type=click.Path(file_okay=False, path_type=Path))
@click.option("--lake", metavar="PATH_OR_S3_URL", help="The lake [default: lake inside the folder].")
def demo(folder: Path, lake: str | None) -> int:
    """Mine a made-up sample into ./failmine-demo. Needs no network.

    \b
    failmine demo
    """
    from mining.config import DEFAULT_FILE, load_config
    from mining.lake.location import Location
    from mining.pipeline.upgrade.steps import upgrade
    from mining.sample.generate import write_sample

    config_file = folder / DEFAULT_FILE
    if config_file.exists() and not config_file.read_bytes().startswith(_HEADER.encode()):
        raise UsageError(f"{config_file} is not the demo's; give the demo another folder")
    (folder / "sample").mkdir(parents=True, exist_ok=True)
    sources = [_source(name, path.relative_to(folder)) for name, path in write_sample(folder / "sample")]
    own_lake = Location.parse(lake).uri if lake else "lake"
    config_file.write_text(f"{_HEADER}lake = {_quoted(own_lake)}\n{''.join(sources)}", encoding="utf-8")
    warn("This sample is made up: the CI, tracker, list and forum of a project that does not exist.")
    # Named outright, so that FAILMINE_LAKE cannot steer made-up data into a real lake.
    config = load_config(config_file, Location.parse(own_lake, folder.resolve()).uri)
    upgrade(config)
    is_whole = run_and_tell(config, other_weeks="all")
    say(f"Next:   cd {shlex.quote(str(folder))}, then try `failmine top --new`, `failmine show ID` or `failmine sql`")
    say("        `failmine verdict --pr 2750` tells which of a pull request's red jobs are its own fault")
    say(f"Browse: failmine serve --config {shlex.quote(str(config_file))}, then open http://127.0.0.1:8765")
    return 0 if is_whole else 1


def _source(name: str, path: Path) -> str:
    return f'\n[[sources]]\nname = {_quoted(name)}\ntype = "files"\npath = {_quoted(path.as_posix())}\n'


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
