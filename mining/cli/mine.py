"""`failmine mine`"""

from typing import TYPE_CHECKING

import click

from mining.cli.options import lake_options
from mining.cli.output import warn
from mining.cli.progress import shown_progress
from mining.text.figures import counted

if TYPE_CHECKING:
    from mining.config import Config
    from mining.pipeline.mine.workers import Workers


@click.command()
@click.option("--all", "redo", is_flag=True, help="Redo every document, as after a change of rules. Ids are kept.")
@lake_options
def mine(config: "Config", redo: bool) -> int:
    """Extract failures from new or changed documents, and group them.

    \b
    failmine mine --lake ./lake
    """
    return 0 if mine_and_tell(config, redo=redo) else 1


def mine_and_tell(config: "Config", *, redo: bool = False, workers: "Workers | None" = None) -> bool:
    """True if every document could be mined."""
    from mining.pipeline.mine.steps import mine

    with shown_progress() as progress:
        summary = mine(config, redo=redo, progress=progress, workers=workers)
    for problem in summary.problems:
        warn(problem)
    if summary.failures_left_out:
        left_out = counted(summary.failures_left_out, "failure")
        warn(f"Left out {left_out}: a document may have at most limits.failures_per_document. Causes were kept first.")
    found = counted(summary.failures, "failure")
    if not redo:
        found += f", {counted(summary.new_families, 'new family', 'new families')}"
    warn(f"Mined {counted(summary.documents, 'document')}: {found}." if summary.documents else "Nothing new to mine.")
    return not summary.problems
