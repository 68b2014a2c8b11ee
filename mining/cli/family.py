"""`failmine family`."""

import getpass
from datetime import datetime
from typing import TYPE_CHECKING

import click

from mining import dates
from mining.cli.options import MOMENT, format_option, lake_options
from mining.cli.output import print_rows, say, warn
from mining.text.figures import counted

if TYPE_CHECKING:
    from mining.config import Config
    from mining.families.corrections import Correction

_LISTED = (
    *("correction_id", "action", "family_id", "other_family_id", "value", "stored_at", "undone_at"),
    *("made_by", "undone_by", "muted_until"),
)

_family_argument = click.argument("family_id", metavar="ID")


def _login() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        # A container may run as a user id that has no name.
        return "unknown"


_by_option = click.option(
    "--by",
    metavar="NAME",
    envvar="FAILMINE_USER",
    default=_login,
    help="Who makes the change [default: FAILMINE_USER or your login].",
)


@click.group()
def family() -> None:
    """Correct families, and keep track of the work on them.

    Corrections are stored in the lake and bind every later run. A unique prefix of an id is enough.

    \b
    failmine family link 3fa2 https://tracker.example.com/BUG-17
    """


@family.command()
@click.argument("kept", metavar="A")
@click.argument("joining", metavar="B...", nargs=-1, required=True)
@_by_option
@lake_options
def merge(config: "Config", kept: str, joining: tuple[str, ...], by: str) -> None:
    """Merge other families into family A. Their ids still resolve.

    \b
    failmine family merge 3fa2 91c0 d47e
    """
    from mining.pipeline.curate import correct

    for correction in correct.merge(config, kept, joining, by=by):
        _tell(correction)


@family.command()
@_family_argument
@click.argument("signatures", metavar="[SIGNATURE]...", nargs=-1)
@click.option("--job", metavar="PATTERN", help="Failures of these jobs: part of a name, or an RE2 pattern.")
@click.option("--test", metavar="PATTERN", help="Failures of these tests, likewise.")
@click.option("--since", type=MOMENT, help="Failures from this time on.")
@click.option("--near", metavar="TEXT", help="Failures with this text just before or after them in the log.")
@_by_option
@lake_options
def split(
    config: "Config",
    family_id: str,
    signatures: tuple[str, ...],
    by: str,
    job: str | None,
    test: str | None,
    since: datetime | None,
    near: str | None,
) -> None:
    """Move some failures, and later ones like them, to a new family.

    Name signatures, as `show` lists them, or give conditions that must all hold.

    \b
    failmine family split 3fa2 77b1 c04e
    failmine family split 3fa2 --job mi300 --near "Capturing batches"
    """
    from mining.pipeline.curate import correct

    made, chosen = correct.split(config, family_id, signatures, by=by, job=job, test=test, since=since, near=near)
    _tell(made)
    say(f"{counted(len(chosen.leaving), 'failure')} moved, and {len(chosen.staying):,} stayed.")
    if chosen.unsearched:
        warn(f"{chosen.unsearched:,} of those that stayed have no log any more, so only their excerpts were searched.")


@family.command()
@_family_argument
@click.argument("title")
@_by_option
@lake_options
def rename(config: "Config", family_id: str, title: str, by: str) -> None:
    """Give a family your own title.

    \b
    failmine family rename 3fa2 "Attention kernel reads past its tile"
    """
    from mining.pipeline.curate import correct

    _tell(correct.rename(config, family_id, title, by=by))


@family.command()
@_family_argument
@click.option("--until", type=dates.parse_deadline, metavar="WHEN", help="A date, or a span such as 7d.")
@_by_option
@lake_options
def mute(config: "Config", family_id: str, until: datetime | None, by: str) -> None:
    """Hide a family from rankings, for good or for a time. Its failures are still counted.

    \b
    failmine family mute 3fa2 --until 7d
    """
    from mining.pipeline.curate import correct

    _tell(correct.mute(config, family_id, by=by, until=until))


@family.command()
@_family_argument
@click.option("--commit", metavar="SHA", help="The commit that fixed it.")
@_by_option
@lake_options
def resolve(config: "Config", family_id: str, commit: str | None, by: str) -> None:
    """Declare a family fixed. If it fails again on later code, it has returned.

    \b
    failmine family resolve 3fa2 --commit 9b1e7c4
    """
    from mining.pipeline.curate import correct

    _tell(correct.resolve(config, family_id, by=by, commit=commit))


@family.command()
@_family_argument
@click.argument("text")
@_by_option
@lake_options
def note(config: "Config", family_id: str, text: str, by: str) -> None:
    """Add a note, which `show` prints with its date and author.

    \b
    failmine family note 3fa2 "Only with the new driver; asked the vendor"
    """
    from mining.pipeline.curate import correct

    _tell(correct.note(config, family_id, text, by=by))


@family.command()
@_family_argument
@click.argument("ticket")
@_by_option
@lake_options
def link(config: "Config", family_id: str, ticket: str, by: str) -> None:
    """Link a ticket, by its URL or key, to a family.

    \b
    failmine family link 3fa2 https://tracker.example.com/BUG-17
    """
    from mining.pipeline.curate import correct

    _tell(correct.link(config, family_id, ticket, by=by))


@family.command()
@_family_argument
@click.argument("owner")
@_by_option
@lake_options
def assign(config: "Config", family_id: str, owner: str, by: str) -> None:
    """Give a family an owner.

    \b
    failmine family assign 3fa2 kernels-team
    """
    from mining.pipeline.curate import correct

    _tell(correct.assign(config, family_id, owner, by=by))


@family.command("list")
@click.argument("family_id", metavar="[ID]", required=False)
@format_option
@lake_options
def list_corrections(config: "Config", family_id: str | None, output_format: str) -> None:
    """List the corrections, or those of one family.

    \b
    failmine family list
    """
    from mining.lake.lake import Lake
    from mining.pipeline.curate import correct

    found = correct.corrections(config, family_id)
    if found or output_format != "table":
        print_rows(_LISTED, ([getattr(correction, name) for name in _LISTED] for correction in found), output_format)
    else:
        warn("No corrections have been made.")
    for number in sorted(correct.unapplied(Lake.open(config.location))):
        warn(f"Correction {number} was stopped halfway. Repeat it, or run `failmine mine`, to complete it.")


@family.command()
@click.argument("number", type=int)
@_by_option
@lake_options
def undo(config: "Config", number: int, by: str) -> None:
    """Take back a correction, by its number in `family list`.

    \b
    failmine family undo 4
    """
    from mining.pipeline.curate import correct

    say(f"Undid correction {number}: {correct.undo(config, number, by=by).in_words()}.")


def _tell(correction: "Correction") -> None:
    say(f"Correction {correction.correction_id}: {correction.in_words()}.")
