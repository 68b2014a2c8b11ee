"""Links each tracker's issue that names a family's id to that family, with whatever closed it."""

import pyarrow.compute as pc

from mining.config import Config
from mining.families.inheritance import ID_DIGITS
from mining.lake.lake import Lake
from mining.lake.schema.corrections import MENTIONS
from mining.lake.schema.documents import TEXTS
from mining.patterns import compiled
from mining.pipeline.curate.overrides import override, replace_overrides
from mining.records import Row
from mining.warehouse.database import reading

_ID = compiled(rf"(?i)\b[0-9a-f]{{{ID_DIGITS}}}\b")
# A post that names more families than this is a pasted ranking, and a ticket for none of them.
_MOST_FAMILIES = 3


def link_tickets(config: Config) -> None:
    """Only new and changed reports are read."""
    lake = Lake.open(config.location)
    _find_mentions(lake)

    def renew(_: list[Row]) -> list[Row]:
        mentions = lake[MENTIONS].read(["named_ids", "fixed_by"])
        if not len(pc.list_flatten(mentions["named_ids"])) and not len(mentions["fixed_by"].drop_null()):
            return []
        with reading(lake) as database:
            rows = database.rows("families/tickets", most_families=_MOST_FAMILIES)
        return [override("ticket", row["family_id"]) | row for row in rows]

    replace_overrides(lake, ["ticket"], renew)


def _find_mentions(lake: Lake) -> None:
    with reading(lake) as database:
        reports = database.rows("families/unsearched_reports")
    in_text: dict[str, list[str]] = {}
    for part in lake[TEXTS].stream("text_id", filter(None, (row["text_id"] for row in reports)), ["text_id", "text"]):
        in_text |= {row["text_id"]: _ID.findall(row["text"]) for row in part.to_pylist()}
    for row in reports:
        row["named_ids"] = sorted(map(str.lower, {*_ID.findall(row["title"] or ""), *in_text.get(row["text_id"], ())}))
    lake[MENTIONS].upsert(reports)
