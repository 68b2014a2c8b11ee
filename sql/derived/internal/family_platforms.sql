-- The rows of internal.sightings, with the jobs of a project and platform taken together.
create view internal.family_platforms as
select
    family_id,
    project,
    job is not null as in_jobs,
    backend,
    gpu_arch,
    gpu_model,
    os,
    accelerator,
    sum(hits)::bigint as hits,
    bool_and(is_status_only) as is_status_only,
    bool_or(is_gpu_error) as is_gpu_error,
    bool_or(is_sure) as is_sure,
    min(first_seen) as first_seen,
    max(last_seen) as last_seen
from internal.sightings
group by all;
