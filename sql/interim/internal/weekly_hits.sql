-- One row per project, family, backend and week with an incident on the trunk or in a report.
-- series is a hash of the first three. A thread counts in its first week only.
create view internal.weekly_hits as
select
    hash(project, family_id, backend) as series,
    project,
    family_id,
    backend,
    internal.week_of(created_at) as week,
    count(job) filter (not is_picked) as failed_jobs,
    count(job) filter (is_unaccounted and not is_picked and not is_stray) as unaccounted_jobs,
    count(*) - count(job) as reports,
    count(*) filter (is_stray and not is_picked) as strays,
    min(created_at) as first_at,
    max(created_at) filter (not is_old_code) as last_at,
    arg_min(job is null, (created_at, job is null)) as begins_in_report
from (
    select
        project, family_id, backend, job, is_picked, created_at, stray_hits.document is not null as is_stray,
        is_unaccounted, old_code_hits.document is not null as is_old_code
    from internal.hits
    left join internal.stray_hits using (family_id, document)
    left join internal.old_code_hits using (family_id, document)
    where is_trunk
    union all
    select min(project), family_id, backend, null, false, min(created_at), false, false, false
    from internal.hits
    where job is null
    group by family_id, backend, incident
)
where week is not null
group by all;
