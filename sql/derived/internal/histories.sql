-- One row per project and kind of document: when the history begins that could show a family, and when it ends.
-- Failed jobs from before the first log show nothing, so where there are such it begins with that log.
create view internal.histories as
select
    project,
    'ci_job' as kind,
    if(
        min(first_at) filter (failed and not has_log) < min(first_at) filter (has_log),
        min(first_at) filter (has_log),
        min(first_at)
    ) as begins_at,
    -- A date far ahead is a mistake, and must not make everything else look old.
    max(last_at) filter (last_at < now() + interval 1 year) as ends_at
from internal.attempt_weeks
where week is not null
group by project
union all
select project, kind, min(created_at), max(created_at) filter (created_at < now() + interval 1 year)
from stored.documents
where kind = 'report' and internal.week_of(created_at) is not null
group by project, kind;
