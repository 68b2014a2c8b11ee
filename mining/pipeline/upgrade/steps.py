"""Each way in calls `upgrade` first. A step may be interrupted, or run beside itself, so it is safe to run again."""

import importlib

from mining.config import Config
from mining.errors import LakeError
from mining.lake import schema
from mining.lake.lake import Lake, NoLakeError


def upgrade(config: Config) -> None:
    """Does nothing if the lake has the current format, or if there is none yet."""
    try:
        lake = Lake.open(config.location, of_any_format=True)
    except NoLakeError:
        return
    try:
        for version in range(lake.format_reached + 1, schema.FORMAT_VERSION + 1):
            # The new number comes first, so that an older failmine refuses a half upgraded lake.
            lake.mark(format_version=version, migrating_from=version - 1)
            importlib.import_module(f"{__package__}.format_{version}").migrate(config, lake)
            lake.mark(format_version=version)
    except LakeError as error:
        raise LakeError(
            f"the lake at {lake.location} must be upgraded from format {lake.format_reached}, and the next command "
            f"will go on with that: {error}"
        ) from error
