-- One row per job: its attempts over all time, and its platform.
-- has_rates is the project's: it has a pass that is evidence, or a set of jobs that is declared complete.
create view internal.job_totals as
select
    totals.*,
    bool_or(can_pass) over (partition by project) as has_rates,
    coalesce(backend, 'unknown') as backend,
    gpu_arch,
    gpu_model,
    os
from (
    select
        job,
        project,
        min(job_key) as job_key,
        sum(attempts)::bigint as attempts,
        bool_or(not failed or in_complete_set) as can_pass,
        min(first_at) as first_at,
        max(last_at) as last_at,
        list(distinct source) as source_names
    from internal.attempt_weeks
    group by all
) as totals
left join internal.job_platforms using (job_key);
