-- One row per project. A date in the future is a mistake, and ends no window.
--
-- trunk_branches: The most used first; '' stands for jobs that name none
create view internal.projects as
with branches as (
    select
        project,
        if(kind = 'ci_job' and is_own and internal.is_trunk(project, event, branch), coalesce(branch, ''), null)
            as trunk_branch,
        sum(if(kind = 'ci_job', documents, 0))::bigint as jobs,
        min(oldest_at) as oldest,
        max(newest_past_at) as newest,
        max(newest_past_at) filter (kind = 'ci_job') as newest_job
    from internal.job_spans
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
