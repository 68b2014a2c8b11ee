-- One row per value of the dimension that a job or a report has had.
select
    internal.platform_of($dimension, backend, gpu_arch, gpu_model, os, project) as platform,
    if($dimension = 'backend', string_agg(distinct accelerator, ', ' order by accelerator), null) as accelerator
from (
    select project, backend, gpu_arch, gpu_model, os, accelerator from internal.family_platforms
    union
    select project, backend, gpu_arch, gpu_model, os, accelerator
    from internal.job_totals left join (select job_key, accelerator from internal.job_platforms) using (job_key)
)
where internal.is_within(null, project, null, null, $project)
group by platform
order by platform;
