-- One row per project, job name, shard and source: its newest job that tested no pull request.
-- lasting_name is the same for all names of a job whose name has a changing hash or version.
create view internal.job_names as
select
    project,
    job_name,
    shard,
    source,
    max(newest_at) as newest_at,
    min(lasting_name) as lasting_name
from (
    select *, if(lasting_key is null, job_name, min(job_name) over (partition by lasting_key)) as lasting_name
    from (
        select
            project, job_name, shard, source, job_key,
            max(newest_at) filter (is_own and not internal.is_proposal(event, branch)) as newest_at
        from internal.job_spans
        where kind = 'ci_job'
        group by all
    )
    left join internal.renamed_jobs using (job_key)
)
group by all;
