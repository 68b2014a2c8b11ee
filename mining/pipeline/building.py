"""The step that ends whatever changes the lake's answers: it builds the derived tables that every reader scans."""

from datetime import timedelta

from mining.analytics.connection import reading_views
from mining.config import Config
from mining.lake.lake import Lake
from mining.warehouse import derived

# Longer than any pull, query or open shell lasts.
GRACE = timedelta(days=2)


def build_answers(config: Config, *, grace: timedelta = GRACE) -> None:
    """Does nothing if they are up to date."""
    with reading_views(Lake.open(config.location), config.views) as database:
        if derived.build(database):
            derived.delete_old_builds(config.location, grace)
