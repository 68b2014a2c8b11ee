-- One row per trunk branch where a family has failed a job, the latest first, with the commit of its latest failure.
select
    project,
    coalesce(branch, '') as branch,
    arg_max(internal.grid_code(commit, run_id, created_at), (created_at, document_id)) as code
from internal.causes
where family_id = $family and kind = 'ci_job' and created_at is not null
    and pull_request is null and internal.is_trunk(project, event, branch)
    and internal.is_within(null, project, null, null, $project)
    and internal.is_job(job_key, $job)
group by all
order by max(created_at) desc, project, branch;
