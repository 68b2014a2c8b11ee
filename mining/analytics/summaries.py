"""What is known about a family, in brief."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from mining.analytics.connection import Connection, fetch

# What `family_summaries` needs of a connection.
VIEWS = ("families", "documents", "failures")

_FAMILIES = "select * exclude (backends) from families where family_id in (select unnest($ids::varchar[]))"

_PLATFORMS = """
select family_id, backend, count(distinct thread_id) filter (internal.is_incident(role, kind, conclusion)) as incidents
from failures
where family_id in (select unnest($ids::varchar[]))
group by all
order by incidents desc, backend
"""

# A thread is described by its first post that has each field. Those with a known ending are the most use.
_REPORTS = """
select
    family_id,
    arg_min(project, place) as project,
    arg_min(external_id, place) as external_id,
    arg_min(url, place) as url,
    arg_min(title, place) as title,
    min(created_at) as created_at,
    arg_min(state, place) as state,
    arg_min(resolution, place) as resolution,
    arg_min(duplicate_of, place) as duplicate_of
from (
    select distinct family_id, thread_id from failures
    where kind = 'report' and family_id in (select unnest($ids::varchar[]))
)
join (select *, (created_at, external_id, document_id) as place from documents where kind = 'report') using (thread_id)
group by family_id, thread_id
order by count(resolution) + count(duplicate_of) = 0, min(created_at) desc nulls last, thread_id
"""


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


def family_summaries(connection: Connection, family_ids: Sequence[str]) -> dict[str, FamilySummary]:
    """By live id. A family that has no failures any more is left out."""
    ids = list(family_ids)
    platforms: dict[str, dict[str, int]] = {family_id: {} for family_id in ids}
    reports: dict[str, list[LinkedReport]] = {family_id: [] for family_id in ids}
    for row in fetch(connection, _PLATFORMS, ids=ids):
        platforms[row["family_id"]][row["backend"]] = row["incidents"]
    for row in fetch(connection, _REPORTS, ids=ids):
        reports[row.pop("family_id")].append(LinkedReport(**row))
    return {
        family_id: FamilySummary(**row, platforms=platforms[family_id], linked_reports=reports[family_id])
        for row in fetch(connection, _FAMILIES, ids=ids)
        for family_id in [row["family_id"]]
    }
