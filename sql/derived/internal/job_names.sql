-- One row per project, job name, shard and source: its newest job that tested no pull request.
create view internal.job_names as
select
    project,
    job_name,
    shard,
    source,
    max(created_at) filter (pull_request is null and not internal.is_proposal(event, branch)) as newest_at
from stored.documents
where kind = 'ci_job'
group by all;
