"""A ranking for a window of time or a selection of jobs, with the totals that it accounts for."""

import dataclasses
from dataclasses import dataclass
from datetime import datetime

from mining.analytics.connection import Connection, Row, fetch
from mining.lake.database import sql_text

# What `rank` needs of a connection.
VIEWS = ("ranked",)

_TOTALS = """
select *
from (
    select
        coalesce(sum(documents) filter (conclusion <> 'success'), 0)::bigint as failed_jobs,
        coalesce(sum(documents), 0)::bigint as finished_jobs
    from (
        select conclusion, count(*) as documents
        from internal.selected('internal.concluded', {filters})
        where is_selected and kind = 'ci_job'
        group by conclusion
    )
    where internal.is_finished('ci_job', conclusion)
), (
    select
        count(*) filter (is_primary and kind = 'ci_job') as mined_jobs,
        count(*) filter (is_primary and category = 'unexplained') as unexplained_jobs,
        count(distinct if(kind = 'report', thread_id, null)) as reports,
        count(*) filter (family_id is null) as ungrouped_failures
    from internal.selected('internal.placed_failures', {filters})
    where is_selected and internal.is_incident(role, kind, conclusion)
)
"""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which incidents to rank. None selects all."""

    since: datetime | None = None
    until: datetime | None = None
    project: str | None = None
    branch: str | None = None
    commit: str | None = None
    run: str | None = None


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """`rows` are those of the macro `ranked`, muted families included."""

    rows: list[Row]
    finished_jobs: int
    failed_jobs: int
    mined_jobs: int
    unexplained_jobs: int
    reports: int
    ungrouped_failures: int


def rank(
    connection: Connection, selection: Selection, dimension: str = "backend", measure: str = "incidents"
) -> Ranking:
    # Literals, not parameters, so that DuckDB drops the filters that are not set and the columns that they read.
    filters = ", ".join("null" if value is None else sql_text(str(value)) for value in dataclasses.astuple(selection))
    rows = fetch(connection, f"from ranked({sql_text(dimension)}, {sql_text(measure)}, {filters})")
    (totals,) = fetch(connection, _TOTALS.format(filters=filters))
    return Ranking(rows=rows, **totals)
