-- One row per project. A date in the future is a mistake, and ends no window.
--
-- trunk_branches: The most used first; '' stands for jobs that name none
create view internal.projects as
with branches as (
    select
        project,
        if(kind = 'ci_job' and is_own and internal.is_trunk(project, event, branch, usual_trunks), coalesce(branch, ''), null)
            as trunk_branch,
        sum(if(kind = 'ci_job', documents, 0))::bigint as jobs,
        min(oldest) as oldest,
        max(newest) as newest,
        max(newest) filter (kind = 'ci_job') as newest_job
    from (
        select
            project, kind, event, branch, pull_request is null as is_own, count(*) as documents,
            min(created_at) as oldest, max(created_at) filter (created_at <= now()) as newest
        from stored.documents
        group by all
    )
    cross join internal.trunks
    group by all
)

select
    project,
    sum(jobs)::bigint as jobs,
    min(oldest) as oldest,
    max(newest) as newest,
    max(newest_job) as newest_job,
    list(trunk_branch order by jobs desc, trunk_branch) filter (trunk_branch is not null) as trunk_branches
from branches
group by project;
