-- One row per job_key: the platform that its logs and labels show together.
-- Strong evidence beats weak, then the most logs win. A detail needs two thirds of the logs that state one.
create view internal.job_platforms as
with sightings as (
    select job_key, backend, backend_is_weak, os, gpu_model, gpu_arch, count(*)::double as logs
    from stored.diagnoses
    where job_key is not null
    group by all
    union all
    select job_key, backend, backend_is_weak, os, gpu_model, gpu_arch, 0.25
    from stored.job_labels
),

backends as (
    select job_key, backend, bool_and(backend_is_weak) as is_weak
    from sightings
    group by job_key, backend
    qualify row_number() over (
        partition by job_key
        order by backend = 'unknown', is_weak, sum(logs) filter (not backend_is_weak) desc, sum(logs) desc, backend
    ) = 1
),

details as (
    select job_key, detail, value, sum(logs) as votes
    from (
        select job_key, logs, unnest(['os', 'model', 'arch']) as detail, unnest([os, gpu_model, gpu_arch]) as value
        from sightings
        join backends using (job_key)
        where sightings.backend in (backends.backend, 'unknown')
    )
    where value <> 'unknown'
    group by job_key, detail, value
    qualify 3 * votes >= 2 * sum(votes) over (partition by job_key, detail)
)

select
    job_key,
    min(backend) as backend,
    bool_and(is_weak) as backend_is_weak,
    min(value) filter (detail = 'os') as os,
    min(value) filter (detail = 'model') as gpu_model,
    min(value) filter (detail = 'arch') as gpu_arch
from backends
left join details using (job_key)
group by job_key;
