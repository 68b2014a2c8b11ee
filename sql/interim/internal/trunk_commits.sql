-- One row per commit that a line tested. A line is a job on a trunk branch.
-- Commits are in the order of their first job on the branch, even one that was cancelled, so running an old one again
-- does not make it the latest.
-- A plain pass lists no suites, and so was exposed to everything. One that stopped short reached no test.
-- A commit at which any family is present in another role has no plain pass: its logs decide.
create view internal.trunk_commits as
select
    line,
    code,
    document,
    coalesce(pushed_at, began_at) as first_at,
    began_at,
    internal.week_of(last_at) > internal.week_of(first_at) + 7 as ran_weeks_later,
    has_plain_pass and hash(line, code) not in (select hash(line, code) from internal.blind_spots where is_present)
        as is_plain_pass,
    stopped_short,
    row_number() over (partition by line order by first_at, began_at, code) as place
from (
    select
        line,
        code,
        coalesce(min(if(failed, null, document)), min(document)) as document,
        min(push) as push,
        min(created_at) as began_at,
        max(created_at) as last_at,
        bool_or(not failed and suites_ran is null) as has_plain_pass,
        bool_and(coalesce(failed and stage_reached <> 'test', false)) as stopped_short
    from internal.trunk_attempts
    group by all
)
left join (
    select hash(project, branch, commit) as push, min(first_at) as pushed_at
    from internal.trunk_codes
    where commit is not null and internal.week_of(first_at) is not null
    group by all
) using (push);
