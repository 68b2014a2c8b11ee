-- One row per stored job attempt, however it ended. job, is_trunk and is_picked are as in internal.attempts.
create view internal.placed_jobs as
select
    documents.*,
    internal.job_of(lasting_key, job_key, project) as job,
    pull_request is null and internal.is_trunk(project, event, branch) as is_trunk,
    gap_in is not null as is_picked
from stored.documents
left join internal.renamed_jobs using (job_key)
left join (select project as gap_in, since as gap_from, until as gap_to from internal.missing_passes)
    on gap_in = project and created_at >= gap_from and created_at < gap_to
where kind = 'ci_job';
