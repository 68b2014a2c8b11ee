"""Reads what the report tells of each family: an excerpt, tests, logs, onset and flakiness."""

from collections import defaultdict
from datetime import datetime

from mining.analytics.connection import Connection, Row, fetch
from mining.analytics.summaries import family_summaries
from mining.reports.model import Family

_LISTED = 5
_EXCERPT_LINES = 30
_EXCERPT_LINE_CHARS = 240

_SIGHTINGS = """
create temp table sightings as
select family_id, failure_id, document_id, kind, created_at, test_id, is_primary,
    repro_command is not null as has_repro, coalesce(created_at >= $start and created_at < $end, false) as is_this_week,
    coalesce(created_at >= $end, false) as is_later
from internal.causes where family_id in (select unnest($ids::varchar[]))
"""
_EXAMPLES = """
select family_id, excerpt, repro_command, seed
from (
    select family_id, failure_id from sightings
    qualify row_number() over (
        partition by family_id
        order by is_later, is_this_week desc, has_repro desc, created_at desc nulls last, is_primary desc, failure_id
    ) = 1
)
join stored.failures using (failure_id)
"""
_TESTS = """
select family_id, test_id, count(distinct document_id) as incidents, count(*) over (partition by family_id) as tests
from (from sightings where not is_later qualify is_this_week = bool_or(is_this_week) over (partition by family_id))
where test_id is not null group by family_id, test_id
qualify row_number() over (partition by family_id order by incidents desc, test_id) <= $most
order by incidents desc, test_id
"""
_LOGS = """
select family_id, url, coalesce(job_name, external_id) as name, created_at, runner, commit
from (
    select family_id, document_id from sightings where kind = 'ci_job' and not is_later group by family_id, document_id
    qualify row_number() over (partition by family_id order by max(created_at) desc nulls last, document_id) <= $most
)
join stored.documents using (document_id)
order by created_at desc nulls last, document_id
"""
_ONSETS = """
from family_onsets
where onset_at < $end and last_good_commit is not null and family_id in (select family_id from sightings)
order by failed_jobs desc, onset_at, project, job_name, branch
"""
_FLAKINESS = "from family_flakiness where verdict <> 'unknown' order by failed_jobs desc, project"


def described(connection: Connection, family_ids: list[str], start: datetime, end: datetime) -> dict[str, Family]:
    """Those families as of the week from `start` to `end`, in the order given."""
    connection.execute(_SIGHTINGS, {"ids": family_ids, "start": start, "end": end})
    summaries = family_summaries(connection, family_ids)
    examples, flakiness = _per_family(connection, _EXAMPLES), _per_family(connection, _FLAKINESS)
    tests, logs = _per_family(connection, _TESTS, most=_LISTED), _per_family(connection, _LOGS, most=_LISTED)
    onsets = _per_family(connection, _ONSETS, end=end)
    return {
        family_id: Family(
            summary=summaries[family_id],
            example=_shortened(examples[family_id][0]),
            tests=tests[family_id],
            test_count=max((test["tests"] for test in tests[family_id]), default=0),
            logs=logs[family_id],
            onset=next(iter(onsets[family_id]), None),
            flakiness=next(iter(flakiness[family_id]), None),
        )
        for family_id in family_ids
    }


def _per_family(connection: Connection, query: str, **parameters: object) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = defaultdict(list)
    for row in fetch(connection, query, **parameters):
        found[row.pop("family_id")].append(row)
    return found


def _shortened(example: Row) -> Row:
    lines = (example["excerpt"] or "").split("\n")[:_EXCERPT_LINES]
    cut = (line if len(line) <= _EXCERPT_LINE_CHARS else line[:_EXCERPT_LINE_CHARS] + "…" for line in lines)
    return example | {"excerpt": "\n".join(cut)}
