"""`failmine family`."""

from typing import TYPE_CHECKING

import click

from mining.cli.options import format_option, lake_options
from mining.cli.output import counted, print_rows, say, warn

if TYPE_CHECKING:
    from mining.config import Config
    from mining.families.corrections import Action, Correction

_LISTED = ("correction_id", "action", "family_id", "other_family_id", "value", "stored_at", "undone_at")


@click.group()
def family() -> None:
    """Correct families: merge, split, rename, mute, link or assign.

    Corrections are stored in the lake and bind every later run. A unique prefix of an id is enough.

    \b
    failmine family link 3fa2 https://tracker.example.com/BUG-17
    """


@family.command()
@click.argument("kept", metavar="A")
@click.argument("joining", metavar="B")
@lake_options
def merge(config: "Config", kept: str, joining: str) -> None:
    """Merge family B into family A. B's id still resolves.

    \b
    failmine family merge 3fa2 91c0
    """
    from mining.pipeline import correct

    _tell(correct.merge(config, kept, joining))


@family.command()
@click.argument("family_id", metavar="ID")
@click.argument("signatures", metavar="SIGNATURE...", nargs=-1, required=True)
@lake_options
def split(config: "Config", family_id: str, signatures: tuple[str, ...]) -> None:
    """Move signatures, as `show` lists them, to a new family.

    \b
    failmine family split 3fa2 77b1 c04e
    """
    from mining.pipeline import correct

    _tell(correct.split(config, family_id, signatures))


@family.command()
@click.argument("family_id", metavar="ID")
@click.argument("title")
@lake_options
def rename(config: "Config", family_id: str, title: str) -> None:
    """Give a family your own title.

    \b
    failmine family rename 3fa2 "Attention kernel reads past its tile"
    """
    _annotate(config, "rename", family_id, title)


@family.command()
@click.argument("family_id", metavar="ID")
@lake_options
def mute(config: "Config", family_id: str) -> None:
    """Hide a family from rankings. Its failures are still counted.

    \b
    failmine family mute 3fa2
    """
    _annotate(config, "mute", family_id)


@family.command()
@click.argument("family_id", metavar="ID")
@click.argument("ticket")
@lake_options
def link(config: "Config", family_id: str, ticket: str) -> None:
    """Link a ticket, by its URL or key, to a family.

    \b
    failmine family link 3fa2 https://tracker.example.com/BUG-17
    """
    _annotate(config, "link", family_id, ticket)


@family.command()
@click.argument("family_id", metavar="ID")
@click.argument("owner")
@lake_options
def assign(config: "Config", family_id: str, owner: str) -> None:
    """Give a family an owner.

    \b
    failmine family assign 3fa2 kernels-team
    """
    _annotate(config, "assign", family_id, owner)


@family.command("list")
@click.argument("family_id", metavar="[ID]", required=False)
@format_option
@lake_options
def list_corrections(config: "Config", family_id: str | None, output_format: str) -> None:
    """List the corrections, or those of one family.

    \b
    failmine family list
    """
    from mining.pipeline import correct

    found = correct.corrections(config, family_id)
    if found or output_format != "table":
        print_rows(_LISTED, ([getattr(correction, name) for name in _LISTED] for correction in found), output_format)
    else:
        warn("No corrections have been made.")


@family.command()
@click.argument("number", type=int)
@lake_options
def undo(config: "Config", number: int) -> None:
    """Take back a correction, by its number in `family list`.

    \b
    failmine family undo 4
    """
    from mining.pipeline import correct

    say(f"Undid correction {number}: {_in_words(correct.undo(config, number))}.")


def _annotate(config: "Config", action: "Action", family_id: str, value: str | None = None) -> None:
    from mining.pipeline import correct

    _tell(correct.annotate(config, action, family_id, value))


def _tell(correction: "Correction") -> None:
    say(f"Correction {correction.correction_id}: {_in_words(correction)}.")


def _in_words(correction: "Correction") -> str:
    subject, other, value = correction.family_id, correction.other_family_id, correction.value
    moved = counted(len({anchor.signature_id for anchor in correction.other_anchors}), "signature")
    return {
        "merge": f"merged {other} into {subject}",
        "split": f"moved {moved} from {subject} to the new family {other}",
        "rename": f"renamed {subject} to {value}",
        "mute": f"muted {subject}",
        "link": f"linked {subject} to {value}",
        "assign": f"assigned {subject} to {value}",
    }[correction.action]
