"""`failmine family`."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from mining import dates
from mining.cli.options import MOMENT, by_option, confirming_options, format_option, is_confirmed, lake_options
from mining.cli.output import print_rows, say, warn
from mining.cli.progress import shown_progress
from mining.text.figures import counted

if TYPE_CHECKING:
    from mining.config import Config
    from mining.families.corrections import Correction
    from mining.pipeline.curate.selecting import Share

_LISTED = (
    *("correction_id", "action", "family_id", "other_family_id", "value", "stored_at", "undone_at"),
    *("made_by", "undone_by", "muted_until"),
)

_NAMES_SHOWN = 5

_family_argument = click.argument("family_id", metavar="ID")
_alone_option = click.option("--alone", "is_alone", is_flag=True, help="Only this family, not its whole outbreak.")


@click.group()
def family() -> None:
    """Correct families, and keep track of the work on them.

    Corrections are stored in the lake and apply to every later run. A unique prefix of an id is enough.

    \b
    failmine family link 3fa2 https://tracker.example.com/BUG-17
    """


@family.command()
@click.argument("kept", metavar="A")
@click.argument("joining", metavar="B...", nargs=-1, required=True)
@by_option
@lake_options
def merge(config: "Config", kept: str, joining: tuple[str, ...], by: str) -> None:
    """Merge other families into family A. Their old ids then lead to A.

    \b
    failmine family merge 3fa2 91c0 d47e
    """
    from mining.pipeline.curate import correct

    for correction in correct.merge(config, kept, joining, by=by):
        _tell(correction)


@family.command()
@_family_argument
@click.argument("signatures", metavar="[SIGNATURE]...", nargs=-1)
@click.option("--job", metavar="NAME", help="Failures of these jobs: a whole name, part of one, or an RE2 pattern.")
@click.option("--test", metavar="NAME", help="Failures of these tests: a whole id, part of one, or an RE2 pattern.")
@click.option("--since", type=MOMENT, help="Failures from this time on.")
@click.option("--near", metavar="TEXT", help="Failures with this text just before or after them in the log.")
@confirming_options
@by_option
@lake_options
def split(config: "Config", family_id: str, by: str, dry_run: bool, yes: bool, **given: Any) -> None:
    """Move some failures, and later ones like them, to a new family.

    Name signatures, as `show` lists them, or give conditions that must all hold. It first shows what will move.

    \b
    failmine family split 3fa2 77b1 c04e
    failmine family split 3fa2 --job mi300 --near "Capturing batches"
    """
    from mining.pipeline.curate import correct
    from mining.pipeline.curate.selecting import Wanted

    wanted = Wanted(**given)
    chosen, leaving, staying = correct.preview_split(config, family_id, wanted)
    _tell_share("To move", leaving)
    _tell_share("To stay", staying)
    if chosen.unsearched:
        warn(f"The logs of {chosen.unsearched:,} failures that stay are gone, so only their excerpts were searched.")
    if is_confirmed("Split them off?", dry_run=dry_run, yes=yes):
        _tell(correct.split(config, family_id, wanted, by=by))


@family.command()
@_family_argument
@click.argument("title")
@by_option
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
@_alone_option
@by_option
@lake_options
def mute(config: "Config", family_id: str, until: datetime | None, is_alone: bool, by: str) -> None:
    """Hide a family or its outbreak from rankings, for good or for a time. Its failures are still counted.

    \b
    failmine family mute 3fa2 --until 7d
    """
    from mining.pipeline.curate import correct

    _tell(correct.mute(config, family_id, by=by, until=until, is_alone=is_alone))


@family.command()
@_family_argument
@click.option("--commit", metavar="SHA", help="The commit that fixed it.")
@_alone_option
@by_option
@lake_options
def resolve(config: "Config", family_id: str, commit: str | None, is_alone: bool, by: str) -> None:
    """Declare a family or its outbreak fixed. If it fails again on later code, it has returned.

    \b
    failmine family resolve 3fa2 --commit 9b1e7c4
    """
    from mining.pipeline.curate import correct

    _tell(correct.resolve(config, family_id, by=by, commit=commit, is_alone=is_alone))


@family.command()
@_family_argument
@by_option
@lake_options
def unmute(config: "Config", family_id: str, by: str) -> None:
    """Show a muted family again, with those that were muted together with it.

    \b
    failmine family unmute 3fa2
    """
    from mining.pipeline.curate import correct

    _tell_undone(*correct.unmute(config, family_id, by=by))


@family.command()
@_family_argument
@by_option
@lake_options
def reopen(config: "Config", family_id: str, by: str) -> None:
    """Reopen a resolved family, and the families that were resolved together with it.

    \b
    failmine family reopen 3fa2
    """
    from mining.pipeline.curate import correct

    _tell_undone(*correct.reopen(config, family_id, by=by))


@family.command()
@_family_argument
@click.argument("text")
@by_option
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
@by_option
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
@_alone_option
@by_option
@lake_options
def assign(config: "Config", family_id: str, owner: str, is_alone: bool, by: str) -> None:
    """Give a family or its outbreak an owner.

    \b
    failmine family assign 3fa2 kernels-team
    """
    from mining.pipeline.curate import correct

    _tell(correct.assign(config, family_id, owner, by=by, is_alone=is_alone))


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
@by_option
@lake_options
def undo(config: "Config", number: int, by: str) -> None:
    """Take back a correction or a lesson, by its number in `family list`.

    \b
    failmine family undo 4
    """
    from mining.pipeline.mine import teaching

    with shown_progress() as progress:
        undone = teaching.undo(config, number, by=by, progress=progress)
    _tell_undone(undone)


def _tell_undone(*corrections: "Correction") -> None:
    for correction in corrections:
        say(f"Undid correction {correction.correction_id}: {correction.in_words()}.")


def _tell_share(heading: str, share: "Share") -> None:
    say(f"{heading}: {share.in_words()}")
    if share.reports:
        say(f"  {counted(share.reports, 'report')}")
    for noun, names in (("job", share.jobs), ("test", share.tests)):
        for name, occurrences in names[:_NAMES_SHOWN]:
            say(f"  {noun} {name} ({occurrences:,})")
        if others := len(names[_NAMES_SHOWN:]):
            say(f"  and {counted(others, f'more {noun}')}")


def _tell(correction: "Correction") -> None:
    say(f"Correction {correction.correction_id}: {correction.in_words()}.")
