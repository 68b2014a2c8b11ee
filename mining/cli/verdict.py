"""`failmine verdict`."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mining.cli.options import MOMENT, lake_options
from mining.cli.output import FORMATS, print_rows, say
from mining.cli.progress import Notices

if TYPE_CHECKING:
    from mining.config import Config
    from mining.verdicts.records import Verdict


@click.command()
@click.argument("file", required=False, type=click.Path(allow_dash=True, path_type=Path))
@click.option("--job", metavar="NAME", help="The log's job, or part of its name. With no log: only this job.")
@click.option("--workflow", metavar="NAME", help="The job's workflow, where several have a job of that name.")
@click.option("--project", help="Needed where the lake has several that could be meant.")
@click.option("--pr", "pull_request", type=click.IntRange(1, 2**62), metavar="N", help="The pull request.")
@click.option("--run", metavar="ID", help="The CI run.")
@click.option("--commit", metavar="SHA", help="The commit that was tested.")
@click.option("--base", metavar="SHA", help="The trunk's commit to compare with [default: as the lake has it].")
@click.option(
    "--changed",
    type=click.File(encoding="utf-8", errors="replace"),
    metavar="FILE",
    help="The change's files, one a line, as `git diff --name-only` lists them [default: as the lake has them].",
)
@click.option("--at", type=MOMENT, help="Use only jobs created before this.")
@click.option("--pull", "pulls", is_flag=True, help="First fetch and mine just those jobs, from the configured CI.")
@click.option("--all", "in_full", is_flag=True, help="List every cause, test and job in the table.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice((*FORMATS, "github"), case_sensitive=False),
    default="table",
    show_default=True,
    help="markdown is one comment; github is annotations and a step summary; csv and jsonl list every cause.",
)
@lake_options
def verdict(config: "Config", file: Path | None, pulls: bool, in_full: bool, output_format: str, **asked: Any) -> int:
    """Is this red job my fault? Judge a log, a pull request, a run or a commit.

    Exits with 0 if every failure is excused, 3 if something is new, and 4 if nothing is new but something cannot be
    told or a job has not finished. FILE may be compressed; - reads standard input.

    \b
    failmine verdict --pr 2717
    failmine verdict job.log --job "linux-cuda / unit" --base 4f2a9c1
    """
    from mining.verdicts.asking import ask, fetch
    from mining.verdicts.records import Question

    if listed := asked["changed"]:
        if listed.name == "<stdin>" and file == Path("-"):
            raise click.UsageError("the log and --changed cannot both be standard input")
        asked["changed"] = [path for line in listed.read().replace("\0", "\n").splitlines() if (path := line.strip())]
    question = Question(**asked)
    if pulls:
        fetch(config, question, Notices())
    found = ask(config, question, file, Notices())
    _print(found, output_format, in_full=in_full)
    return found.exit_code


def _print(found: "Verdict", output_format: str, *, in_full: bool) -> None:
    from mining.verdicts import formats

    if output_format == "table":
        say(formats.as_text(found, in_full=in_full))
    elif output_format == "markdown":
        say(formats.as_markdown(found))
    elif output_format == "json":
        say(json.dumps(formats.as_record(found), indent=2))
    elif output_format == "github":
        say(formats.as_annotations(found))
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            with Path(summary).open("a", encoding="utf-8") as file:
                file.write(formats.as_markdown(found) + "\n")
    else:
        print_rows(formats.ROW_COLUMNS, formats.as_rows(found), output_format)
