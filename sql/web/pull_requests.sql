-- One row per pull request that has had a red job within a window, the latest first.
select
    project,
    pull_request,
    arg_max(author, created_at) as author,
    arg_max(branch, created_at) as branch,
    count(*) as failed_jobs,
    max(created_at) as last_failed_at,
    count(*) over () as total
from stored.failures
where is_primary and kind = 'ci_job' and pull_request is not null
    and internal.is_within(created_at, project, $since, $until, $project)
group by all
order by last_failed_at desc nulls last, project, pull_request
limit $limit offset $offset;
