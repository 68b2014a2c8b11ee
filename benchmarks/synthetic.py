"""Builds a large, already mined lake in seconds, straight from SQL. The same arguments give the same rows.

python -m benchmarks.synthetic FOLDER --jobs 5000000 --failures 1000000
"""

import argparse
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb
import pyarrow as pa

from mining.config import Config
from mining.lake import schema
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.lake.parquet import FILE_BYTES
from mining.lake.schema.documents import DOCUMENTS, TEXTS
from mining.lake.schema.failures import DIAGNOSES, FAILURES, JOB_LABELS
from mining.lake.schema.pulls import PULLS
from mining.lake.schema.signatures import MEMBERS, SIGNATURES
from mining.lake.schema.spec import TableSpec
from mining.pipeline.building import build_answers
from mining.pipeline.mine.pending import mark_mined_files

START = datetime(2025, 1, 6, tzinfo=UTC)
_BATCH_JOBS = 250_000

# A third of the runs test pull requests. One job in twenty is cancelled.
# Of the failed jobs, one in ten stays unexplained. Family sizes have a long tail.
_MODEL = """
create macro chance(n, salt) as hash(xor(hash(n), hash(salt))) / 18446744073709551616.0;
create macro pick(n, salt, choices) as floor(chance(n, salt) * choices)::bigint;
create macro id(n, salt) as left(md5(salt || n), 20);

create table job_kinds as
select
    range as job_kind,
    id(range, 'job kind') as job_key,
    'example/project-' || (range % 3) as project,
    ['cuda', 'rocm', 'xpu', 'cpu'][range % 4 + 1] as backend,
    ['sm_90', 'gfx942', null, null][range % 4 + 1] as gpu_arch,
    ['H100', 'MI300X', null, null][range % 4 + 1] as gpu_model,
    'linux' as os,
    false as backend_is_weak,
    backend || ' / test (shard ' || range || ')' as job_name,
    ['linux', backend] as runner_labels
from range({job_kinds});

create view jobs as
select
    *,
    id(n, 'job') as document_id,
    document_id as thread_id,
    id(n, 'content') as content_hash,
    'ci' as source,
    'import:' || project as origin,
    'ci_job' as kind,
    n::varchar as external_id,
    'https://ci.example/jobs/' || n as url,
    '{start}'::timestamptz + to_seconds(n * {seconds} // {jobs}) as created_at,
    created_at as stored_at,
    'ci' as workflow,
    if(run % 3 = 0, 'pull_request', 'push') as event,
    if(run % 3 = 0, run // 9, null) as pull_request,
    coalesce('change-' || pull_request, 'main') as branch,
    if(run % 3 = 0, md5((run - 1)::varchar), null) as base_commit,
    'author-' || (pull_request % 200) as author,
    'example/' || backend || ':' || (run // 1000) as image,
    created_at as document_at,
    run::varchar as run_id,
    1 as attempt,
    md5(run::varchar) as commit,
    backend || '-runner-' || pick(n, 'runner', 50) as runner,
    300.0 + pick(n, 'duration', 3000) as duration_s,
    case
        when chance(n, 'fails') < {failed_share} then 'failure'
        when chance(n, 'cancelled') < 0.05 then 'cancelled'
        else 'success'
    end as conclusion,
    if(conclusion = 'failure', 'stored', 'not_wanted') as log_status,
    if(conclusion = 'failure', id(n, 'text'), null) as text_id,
    if(conclusion = 'failure', 50000, 0) as text_bytes,
    conclusion = 'failure' and not {has_texts} as text_dropped,
    'synthetic' as rules_hash
from (
    select range as n, range // {job_kinds} as run, range % {job_kinds} as job_kind
    from range(getvariable('first'), getvariable('last'))
)
join job_kinds using (job_kind);

create table signatures as
select
    range as signature,
    range // 2 as family,
    id(range, 'signature') as signature_id,
    left(id(family, 'family'), 12) as cluster_id,
    'key-' || family as hard_key,
    if(family = 0, 'unexplained', ['out_of_memory', 'illegal_access', 'collective', 'exception'][family % 4 + 1])
        as category,
    category not in ('exception', 'unexplained') as is_gpu,
    replace(category, '_', ' ') || ' in kernel_' || family as title,
    title as template,
    if(range % 2 = 1, id(range - 1, 'signature'), null) as nearest_signature_id,
    if(range % 2 = 1, 0.9, null) as score,
    '{start}'::timestamptz as stored_at
from range(2 * {families});

create view failed_jobs as
select
    *,
    if(
        chance(n, 'explained') < 0.1,
        0,
        -- Half of the failures belong to families that keep to a few jobs.
        1 + (floor(pow({families} - 1, chance(n, 'family')))::bigint - 1 + job_kind // 8 * pick(n, 'local', 2) * 37)
            % ({families} - 1)
    ) as family,
    if(family > 0 and chance(n, 'tests') < 0.25 / 0.9, 2, 1) as failure_count,
    0 as failures_left_out,
    family > 0 as is_accounted_for,
    case family % 20 when 0 then null when 7 then 'build' when 11 then 'setup' else 'test' end as stage_reached,
    if(stage_reached = 'test', family % 10 <> 1, null) as tests_finished,
    if(tests_finished, ['tests/test_' || suite || '.py' for suite in range(8)], null) as suites_ran,
    ['numpy==2.' || (run // 5000), 'torch==2.' || (run // 2000)] as packages
from jobs
where conclusion = 'failure';

create view failures as
select
    rows.*,
    signatures.* exclude (family, stored_at),
    id(2 * n + test, 'failure') as failure_id,
    'pytest' as format,
    100 as line_start,
    120 as line_end,
    119 as error_line,
    1 as repeats,
    'cause' as role,
    test = 0 as is_primary,
    'RuntimeError' as error_type,
    title || ' at step ' || pick(n, 'step', 1000) as message,
    ['kernel_' || rows.family || ' (ops.py:10)', 'forward (model.py:20)'] as frames,
    '[[["kernel_' || rows.family || '","ops.py",10,null],["forward","model.py",20,null]],[],null]' as signed_from,
    stage_reached as stage,
    if(stage = 'test', 'tests/test_' || (rows.family % 8) || '.py', null) as suite,
    suite || '::test_' || rows.family || '_' || test as test_id,
    if(is_primary, if(rows.family = 0, 'status_only', 'high'), null) as confidence,
    'RuntimeError: ' || message as excerpt,
    'pytest ' || test_id as repro_command,
    ['runner label ' || backend] as platform_evidence
from (select *, unnest(range(failure_count)) as test from failed_jobs) as rows
join signatures on signature = 2 * rows.family + test;

create view pulls as
select
    'pull' as pull_id,
    'ci' as source,
    'files' as source_type,
    (select list_sort(list(distinct project)) from job_kinds) as projects,
    '{end}'::timestamptz as started_at,
    started_at as finished_at,
    started_at as stored_through,
    started_at as stored_at,
    false as moves_cursor,
    'done' as outcome,
    'first' as purpose,
    {jobs} as documents_seen,
    {jobs} as documents_stored,
    '{{}}' as gaps;
"""

_ROWS = {
    DOCUMENTS: "jobs",
    SIGNATURES: "signatures",
    FAILURES: "failures",
    DIAGNOSES: "failed_jobs",
    JOB_LABELS: "job_kinds",
    MEMBERS: "signatures",
    PULLS: "pulls",
}


def build_lake(
    folder: Path,
    *,
    jobs: int,
    failures: int,
    families: int = 2000,
    job_kinds: int = 400,
    weeks: int = 52,
    has_texts: bool = False,
) -> Lake:
    """Exactly `jobs` attempts and about `failures` failures, evenly over whole weeks from START.

    With `has_texts` each log is one line, in as many files as logs of 50 kB would take. Else no text is kept.
    """
    lake = Lake.open_or_create(Location.parse(folder))
    if lake[DOCUMENTS].snapshot().files:
        raise SystemExit(f"{folder} already holds a lake")
    span = timedelta(weeks=weeks)
    with duckdb.connect() as database:
        database.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
        database.execute("set variable first = 0; set variable last = 0")
        sizes = {"jobs": jobs, "families": families, "job_kinds": job_kinds, "failed_share": failures / 1.25 / jobs}
        database.execute(
            _MODEL.format(
                **sizes, has_texts=has_texts, start=START, end=START + span, seconds=int(span.total_seconds())
            )
        )
        for spec, relation in _ROWS.items():
            _store(database, relation, lake, spec, jobs)
    if has_texts:
        _store_texts(lake)
    mark_mined_files(lake)
    build_answers(Config(lake=str(folder)))
    return lake


def _store_texts(lake: Lake) -> None:
    logs = lake[DIAGNOSES].read(["text_id", "document_id", "document_at"]).rename_columns({"document_at": "stored_at"})
    logs = logs.append_column("text", pa.repeat("RuntimeError: a made-up log", len(logs)))
    step = FILE_BYTES // 50_000
    files = [file for at in range(0, len(logs), step) for file in lake[TEXTS].write_files(logs.slice(at, step))]
    lake[TEXTS].transact(lambda _: (files, []))


def _store(database: duckdb.DuckDBPyConnection, relation: str, lake: Lake, spec: TableSpec, jobs: int) -> None:
    present = database.table(relation).columns
    columns = (
        f'{f"{relation}.{name}" if name in present else "null"}::{schema.COLUMNS[name][0]} as "{name}"'
        for name in spec.columns
    )
    query = f"select {', '.join(columns)} from {relation}" + (" order by n" if spec.dated_by else "")
    table = lake[spec]

    def parts() -> Iterator[pa.Table]:
        for first in range(0, jobs, _BATCH_JOBS) if spec.dated_by else [0]:
            database.execute(f"set variable first = {first}; set variable last = {min(first + _BATCH_JOBS, jobs)}")
            yield database.sql(query).to_arrow_table().cast(table.schema)

    files = list(table.files.write(parts()))
    table.transact(lambda _: (files, []))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=5_000_000)
    parser.add_argument("--failures", type=int, default=1_000_000)
    parser.add_argument("--texts", action="store_true", help="keep a line of each log")
    arguments = parser.parse_args()
    build_lake(arguments.folder, jobs=arguments.jobs, failures=arguments.failures, has_texts=arguments.texts)


if __name__ == "__main__":
    main()
