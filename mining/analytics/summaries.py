"""What is known about a family, in brief."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from mining.warehouse.database import Database


@dataclass(frozen=True, kw_only=True)
class LinkedReport:
    """A thread in a tracker, list or forum that shows the family."""

    project: str
    external_id: str
    url: str | None
    title: str | None
    created_at: datetime | None
    state: str | None
    resolution: str | None
    duplicate_of: str | None


@dataclass(frozen=True, kw_only=True)
class FamilySummary:
    """A row of the view `families`, with its platforms and reports."""

    family_id: str
    title: str
    category: str
    error_code: str | None
    is_gpu: bool
    first_seen: datetime | None
    last_seen: datetime | None
    incidents: int
    failed_jobs: int
    reports: int
    failures: int
    is_muted: bool
    owner: str | None
    tickets: list[str]
    # Incidents on each backend, the most first.
    platforms: Mapping[str, int]
    # Resolved ones first, then the newest.
    linked_reports: list[LinkedReport]


def family_summaries(database: Database, family_ids: Sequence[str]) -> dict[str, FamilySummary]:
    """By live id. A family that has no failures any more is left out."""
    ids = list(family_ids)
    platforms: dict[str, dict[str, int]] = {family_id: {} for family_id in ids}
    reports: dict[str, list[LinkedReport]] = {family_id: [] for family_id in ids}
    for row in database.rows("details/backends", ids=ids):
        platforms[row["family_id"]][row["backend"]] = row["incidents"]
    rows = database.rows("details/families", ids=ids)
    for row in database.rows("details/linked_reports", ids=ids) if any(row["may_be_reported"] for row in rows) else ():
        reports[row.pop("family_id")].append(LinkedReport(**row))
    found = {}
    for row in rows:
        del row["may_be_reported"]
        counts = platforms[family_id := row["family_id"]]
        counts |= {backend: 0 for backend in row.pop("backends") if backend not in counts}
        found[family_id] = FamilySummary(**row, platforms=counts, linked_reports=reports[family_id])
    return found
