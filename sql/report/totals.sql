-- One row, if the week has data: its jobs and threads, on any branch.
select
    sum(total_jobs)::bigint as total_jobs,
    sum(failed_jobs)::bigint as failed_jobs,
    sum(unexplained_jobs)::bigint as unexplained_jobs,
    sum(status_only_jobs)::bigint as status_only_jobs,
    sum(unaccounted_jobs)::bigint as unaccounted_jobs,
    round(coalesce(sum(hours_lost), 0), 3) as hours_lost,
    sum(reports)::bigint as reports,
    bool_or(is_partial) as is_partial,
    -- A run or two fetched ahead of the rest hardly moves the week's share of failed jobs.
    coalesce(20 * max(picked) > sum(failed_jobs), false) as lacks_passes,
    coalesce(
        bool_and(project in (select project from internal.job_totals where has_rates)) filter (total_jobs > 0), false
    ) and not lacks_passes as has_rates
from project_weeks
cross join (select sum(attempts) as picked from internal.attempt_weeks where week = $week and is_picked)
where week = $week
having count(*) > 0;
