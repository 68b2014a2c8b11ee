"""Extraction, grouping and the last steps on one machine. The nightly DAG runs the same steps as separate tasks."""

from dataclasses import dataclass, field

from mining.config import Config
from mining.pipeline.grouping import group_keys, load_grouping
from mining.pipeline.mine.finish import finish_mining
from mining.pipeline.mine.workers import Workers
from mining.progress import Progress


@dataclass
class MineSummary:
    documents: int = 0
    failures: int = 0
    failures_left_out: int = 0
    new_families: int = 0
    problems: list[str] = field(default_factory=list)


def mine(
    config: Config,
    *,
    redo: bool = False,
    builds: bool = True,
    progress: Progress | None = None,
    workers: Workers | None = None,
) -> MineSummary:
    """Mine new and changed documents; with `redo`, all that still have their text.

    `workers` may have begun already, during a pull. `builds` is as for `finish_mining`.
    """
    progress = progress or Progress()
    summary = MineSummary()
    with workers or Workers(config) as workers:
        workers.take_pending(redo=redo)
        progress.begin("Mining documents", workers.documents)
        for batch, extracted in workers.results(meanwhile=load_grouping):
            summary.documents += extracted.documents
            summary.failures += extracted.failures
            summary.failures_left_out += extracted.failures_left_out
            summary.problems += extracted.problems
            progress.advance(batch["documents"])
    progress.begin("Grouping failures")
    summary.new_families = group_keys(config)
    finish_mining(config, redo=redo, builds=builds)
    return summary
