-- One row per family, platform and job where it was ever seen; a project's reports count as one job, which is null.
-- target is as in internal.targets.
create view internal.sightings as
select
    family_id,
    project,
    job,
    target,
    backend,
    gpu_arch,
    gpu_model,
    os,
    accelerator,
    count(*) as hits,
    count(*) filter (is_trunk and not is_picked) as trunk_hits,
    bool_and(is_status_only) as is_status_only,
    bool_or(is_gpu_error) as is_gpu_error,
    bool_or(is_sure) as is_sure,
    min(created_at) as first_seen,
    max(created_at) as last_seen
from internal.hits
left join (select family_id, job, target from internal.targets) using (family_id, job)
group by all;
