-- One row per job_key: the platform that its logs and labels show together.
-- Strong evidence beats weak, then the most logs win. Weak evidence needs two logs, and more than half of the job's.
-- A detail needs two thirds of the logs that state one; failing that, the job's name and labels give it.
create view internal.job_platforms as
with seen as (
    select
        job_key, backend, backend_is_weak, accelerator, os, gpu_model, gpu_arch, count(*)::double as logs,
        false as is_label
    from stored.diagnoses
    where job_key is not null
    group by all
    union all
    select job_key, backend, backend_is_weak, accelerator, os, gpu_model, gpu_arch, 0.25, true
    from stored.job_labels
),

sightings as (
    select seen.* replace (coalesce(lasting_key, job_key) as job_key) from seen left join internal.renamed_jobs using (job_key)
),

tallies as (
    select
        job_key,
        backend,
        bool_and(backend_is_weak) as is_weak,
        sum(logs) as votes,
        sum(logs) filter (not backend_is_weak) as strong_votes,
        not is_weak or bool_or(is_label)
            or votes >= 2 and 2 * votes > sum(votes) over (partition by job_key) as is_shared
    from sightings
    group by job_key, backend
),

backends as (
    select job_key, if(is_shared, backend, 'unknown') as backend, is_weak and is_shared as is_weak
    from tallies
    qualify row_number() over (
        partition by job_key
        order by tallies.backend = 'unknown' or not is_shared, tallies.is_weak, strong_votes desc, votes desc,
            tallies.backend
    ) = 1
),

details as (
    select job_key, detail, value
    from (
        select
            job_key,
            detail,
            value,
            bool_or(is_label) as is_labelled,
            3 * sum(logs) >= 2 * sum(sum(logs)) over (partition by job_key, detail) as is_agreed
        from (
            select
                job_key,
                logs,
                is_label,
                unnest(['accelerator', 'os', 'model', 'arch']) as detail,
                unnest([accelerator, os, gpu_model, gpu_arch]) as value
            from sightings
            join backends using (job_key)
            where sightings.backend in (backends.backend, 'unknown')
        )
        where value <> 'unknown'
        group by job_key, detail, value
    )
    where is_agreed or is_labelled
    qualify row_number() over (partition by job_key, detail order by not is_agreed) = 1
)

select
    unnest(coalesce(any_value(all_keys), [job_key])) as job_key,
    min(backend) as backend,
    bool_and(is_weak) as backend_is_weak,
    min(value) filter (detail = 'accelerator') as accelerator,
    min(value) filter (detail = 'os') as os,
    min(value) filter (detail = 'model') as gpu_model,
    min(value) filter (detail = 'arch') as gpu_arch
from backends
left join details using (job_key)
left join (select lasting_key as job_key, list(job_key) as all_keys from internal.renamed_jobs group by lasting_key)
    using (job_key)
group by job_key;
