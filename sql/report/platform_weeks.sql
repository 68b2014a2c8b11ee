-- One row per backend and week since a time: its finished jobs, its failed ones, and its reported failures.
select
    backend,
    week,
    coalesce(total_jobs, 0)::bigint as total_jobs,
    coalesce(failed_jobs, 0)::bigint as failed_jobs,
    coalesce(reports, 0) as reports,
    accelerator
from (
    select
        if(
            internal.borrows_backend(log_backend, log_backend_is_weak, shared.backend, shared.backend_is_weak),
            shared.backend,
            coalesce(log_backend, 'unknown')
        ) as backend,
        week,
        sum(attempts) as total_jobs,
        sum(attempts) filter (failed) as failed_jobs,
        string_agg(distinct shared.accelerator, ', ') as accelerator
    from internal.attempt_weeks
    left join internal.job_platforms as shared using (job_key)
    where first_at >= $since
    group by all
)
full join (
    select backend, internal.week_of(created_at) as week, count(distinct incident) as reports
    from internal.hits
    where job is null and created_at >= $since
    group by all
) using (backend, week)
order by all;
