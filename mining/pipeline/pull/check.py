"""Tries each source without storing anything."""

from collections.abc import Iterator, Sequence

from mining.config import Config
from mining.pipeline.pull.record import presentable
from mining.progress import Progress
from mining.sources.checks import Check, checks_of
from mining.sources.targets import sources_for


def check_sources(config: Config, targets: Sequence[str], progress: Progress) -> Iterator[tuple[str, list[Check]]]:
    """Each source's name, with what was found. The lake is not opened."""
    for source in sources_for(targets, config.sources, progress):
        checks = [check._replace(detail=" ".join(presentable(check.detail).split())) for check in checks_of(source)]
        yield presentable(source.name), checks
