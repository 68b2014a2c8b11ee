"""`failmine teach`."""

from typing import TYPE_CHECKING

import click

from mining.cli.options import by_option, confirming_options, is_confirmed, lake_options
from mining.cli.output import say, warn
from mining.cli.progress import shown_progress
from mining.text.figures import counted

if TYPE_CHECKING:
    from mining.config import Config
    from mining.pipeline.mine.teaching import Preview

_CAUSES_SHOWN = 5


@click.command()
@click.argument("document")
@click.option("--line", type=click.IntRange(min=1), required=True, metavar="N", help="The line, counted from 1.")
@click.option("--noise", "is_noise", is_flag=True, help="Teach the opposite: such a line is never a cause.")
@confirming_options
@by_option
@lake_options
def teach(config: "Config", document: str, line: int, is_noise: bool, dry_run: bool, yes: bool, by: str) -> int:
    """Say which line is a job's cause, for all of the project's jobs that fail the same way.

    DOCUMENT is a job's or report's document_id, its id in its own service, or its address. It first shows what will
    change. `failmine family list` shows the lesson, and `failmine family undo` takes it back.

    \b
    failmine teach 7c1e90ab --line 412
    failmine teach 7c1e90ab --line 530 --noise
    """
    from mining.pipeline.mine import teaching

    lesson = teaching.draft(config, document, line, is_noise=is_noise)
    with shown_progress() as progress:
        preview = teaching.preview(config, lesson, progress)
    _tell(preview)
    if not is_confirmed("Teach it?", dry_run=dry_run, yes=yes):
        return 0
    with shown_progress() as progress:
        made, mined = teaching.teach(config, lesson, by=by, progress=progress)
    for problem in mined.problems:
        warn(problem)
    say(f"Correction {made.correction_id}: taught. `failmine family undo {made.correction_id}` takes it back.")
    return 1 if mined.problems else 0


def _tell(preview: "Preview") -> None:
    lesson = preview.lesson
    say(f"Line {lesson.line:,}: {lesson.text}")
    say(f"The lesson: in {lesson.project}, such a line is {lesson.claim}. {preview.in_words}")
    for before, count in preview.moves[:_CAUSES_SHOWN]:
        say(f"  {count:,} had: {before}")
    if others := len(preview.moves[_CAUSES_SHOWN:]):
        say(f"  and {counted(others, 'more cause')}")
    for warning in preview.warnings:
        warn(warning)
