-- One row per commit that a line tested, for the lines that have failed. A line is a job on a trunk branch.
-- Commits are in the order that they were first tested, so running an old one again does not make it the latest.
-- A plain pass lists no suites, and so was exposed to everything. One that stopped short reached no test.
-- A commit at which any family is present in another role has no plain pass: its logs decide.
create view internal.trunk_commits as
with on_lines as not materialized (
    from internal.placed_jobs
    -- Through a list, or DuckDB would take the jobs for the smaller side.
    semi join (select unnest(list(distinct line)) as line from internal.hits) as wanted
        on wanted.line = hash(placed_jobs.job, branch)
    -- The first condition adds nothing, but is applied as the files are read.
    where pull_request is null and if(is_trunk, internal.week_of(created_at) is not null, false)
)

select
    line,
    code,
    document,
    has_plain_pass and hash(line, code) not in (select hash(line, code) from internal.blind_spots where is_present)
        as is_plain_pass,
    stopped_short,
    row_number() over (partition by line order by first_at, code) as place
from (
    select
        hash(job, branch) as line,
        internal.code_of(commit, base_commit, document_id) as code,
        arg_min(hash(document_id), (failed, document_id)) as document,
        min(created_at) as first_at,
        bool_or(not failed and suites_ran is null) as has_plain_pass,
        bool_and(coalesce(failed and stage_reached <> 'test', false)) as stopped_short
    from internal.attempts_among('on_lines')
    group by all
);
