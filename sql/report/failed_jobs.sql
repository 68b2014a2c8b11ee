-- One row per job and gap, over the failed attempts since a time; the most attempts first.
-- gap is unexplained, status_only or unaccounted. The attempts with no gap are counted together, with no job.
select
    gap,
    histogram(log_status) as log_statuses,
    if(gap is null, null, project) as project,
    if(gap is null, null, workflow) as workflow,
    if(gap is null, null, job_name) as job_name,
    if(gap is null, null, shard) as shard,
    count(*) as jobs,
    arg_max(struct_pack(document_id, external_id, url, created_at), (created_at, document_id)) as latest
from (
    select
        *,
        case
            when is_status_only is null then 'unexplained'
            when is_status_only then 'status_only'
            when not is_accounted_for then 'unaccounted'
        end as gap
    from internal.diagnosed('internal.placed_jobs')
    left join (
        select document, bool_or(is_status_only and is_primary) as is_status_only
        from internal.hits where created_at >= $since group by document
    ) on document = hash(document_id)
    where created_at >= $since and failed
)
group by 1, 3, 4, 5, 6
order by gap = 'unaccounted', jobs desc, 3, 4, 5, 6, gap;
