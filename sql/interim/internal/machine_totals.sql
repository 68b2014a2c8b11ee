-- One row per job and machine: its attempts. A machine's peers are those in the job's pool: the same workflow, job name
-- and shard, on the same hardware by their labels.
create view internal.machine_totals as
select
    project,
    if(lasting_key is null, hash(project, workflow, job_name, shard, hardware), hash(lasting_key)) as pool,
    internal.job_of(lasting_key, job_key, project) as job,
    hash(runner) as machine,
    sum(attempts)::bigint as attempts
from (
    select project, job_key, workflow, job_name, shard, runner, count(*) as attempts
    from stored.documents
    where runner is not null and internal.is_finished(kind, coalesce(conclusion, 'failure'))
    group by all
)
left join internal.renamed_jobs using (job_key)
left join (select job_key, hash(backend, os, gpu_model, gpu_arch) as hardware from stored.job_labels) using (job_key)
group by all;
