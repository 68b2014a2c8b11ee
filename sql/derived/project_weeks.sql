-- One row per project and week that has a finished job or a report, on any branch: how much the lake explains.
--
-- week: The Monday that the week starts on (UTC)
-- is_partial: The week had not ended when one of the sources of its documents was last pulled
-- total_jobs: Finished job attempts: failed, timed out, or stated to have passed
-- failed_jobs: Attempts that failed or timed out
-- unexplained_jobs: Failed attempts that nothing explains, or that are not mined yet
-- hours_lost: How long the failed attempts ran
-- reports: Threads with a failure in a post of this week
-- status_only_jobs: Failed attempts whose log gives no reason: it shows that something failed, but not why
-- unaccounted_jobs: Failed attempts that are not accounted for, the unexplained ones among them
create view project_weeks as
with activity as (
    select
        project,
        'ci_job' as kind,
        source,
        week,
        sum(attempts) as total_jobs,
        sum(attempts) filter (failed) as failed_jobs,
        sum(attempts) filter (not is_accounted_for) as unaccounted_jobs,
        sum(seconds) filter (failed) as seconds_lost
    from internal.attempt_weeks
    group by all
    union all by name
    select distinct project, kind, source, internal.week_of(created_at) as week
    from stored.documents
    where kind = 'report'
),

findings as (
    select
        project,
        internal.week_of(created_at) as week,
        count(*) filter (is_primary and kind = 'ci_job') as explained_jobs,
        count(*) filter (is_primary and kind = 'ci_job' and confidence = 'status_only') as status_only_jobs,
        count(distinct if(kind = 'report', thread_id, null)) as reports
    from stored.failures
    where internal.is_incident(role, kind, conclusion) and category <> 'unexplained'
    group by all
)

select
    week,
    bool_or(coalesce(week + 7 > pulled_week, true)) as is_partial,
    project,
    coalesce(sum(total_jobs), 0)::bigint as total_jobs,
    coalesce(sum(failed_jobs), 0)::bigint as failed_jobs,
    greatest(coalesce(sum(failed_jobs), 0) - coalesce(max(explained_jobs), 0), 0)::bigint as unexplained_jobs,
    round(sum(seconds_lost) / 3600, 6) as hours_lost,
    coalesce(max(reports), 0) as reports,
    coalesce(max(status_only_jobs), 0) as status_only_jobs,
    coalesce(sum(unaccounted_jobs), 0)::bigint as unaccounted_jobs
from activity
join internal.coverage using (project, kind, source)
left join findings using (project, week)
where week is not null
group by project, week;
