"""Gives families the owners that the configuration's [[owners]] rules name."""

from collections.abc import Sequence
from datetime import datetime

from mining import dates
from mining.config import Config
from mining.digests import digest
from mining.lake.bookmarks import Bookmark, mark_read, unread
from mining.lake.lake import Lake
from mining.lake.log import DataFile
from mining.lake.schema.failures import FAILURES
from mining.pipeline.curate.overrides import current_replay, override, replace_overrides
from mining.records import Row
from mining.warehouse.database import reading

# A family is judged by the days up to its latest failure, so that its owner moves when its failures do.
_DAYS = 28
_STEP = "owners"


def assign_owners(config: Config, lake: Lake) -> None:
    """Only the families with new failures are judged, unless the rules, a merge or a split have changed."""
    if not config.owners:
        replace_overrides(lake, ["owner"], lambda before: [])
        return
    rules = [vars(rule) for rule in config.owners]
    inputs = digest(repr(rules), current_replay(lake).digest())
    files = lake[FAILURES].snapshot().files
    is_grouped = False

    def renew(before: list[Row]) -> list[Row]:
        nonlocal is_grouped
        kept = {row["family_id"]: row["owner"] for row in before if row["value"] == inputs}
        since = _earliest(unread(lake, Bookmark(_STEP, inputs), files)) if kept else None
        with reading(lake) as database:
            judged = dict(database.run("families/rule_owners", rules=rules, since=since, days=_DAYS).fetchall())
        is_grouped = None not in judged
        owners = (kept | judged if since else judged).items()
        return [override("owner", key, key) | {"owner": owner, "value": inputs} for key, owner in owners if key]

    replace_overrides(lake, ["owner"], renew)
    if is_grouped:
        mark_read(lake, Bookmark(_STEP, inputs), files)


def _earliest(files: Sequence[DataFile]) -> datetime | None:
    """The time of their first failure; None if that is unknown."""
    if any("created_at" not in file.spans for file in files):
        return None
    return min((file.spans["created_at"][0] for file in files), default=dates.now())
