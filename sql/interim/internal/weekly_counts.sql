-- One row per series, as in internal.weekly_hits, and week from its first to the project's last: what trends test.
-- hits and trials are exposed trunk attempts; for a family that only reports show, its threads and all the project's.
-- seen_at is when the family was last there in that week, in any role, other than on old code that was run again.
create view internal.weekly_counts as
with threads as (
    select project, internal.week_of(created_at) as week, count(distinct thread_id) as threads
    from stored.documents
    where kind = 'report'
    group by all
),

pulled_jobs as (
    select job, has_rates, max(pulled_week) as pulled_week
    from (select job, has_rates, project, 'ci_job' as kind, unnest(source_names) as source from internal.job_totals)
    join internal.coverage using (project, kind, source)
    group by all
),

spans as (
    select
        series,
        project,
        family_id,
        backend,
        first_week,
        greatest(first_week, internal.week_of(newest_at)) as last_week,
        -- A week that follows only a weekend's history would find everything new.
        internal.is_new(first_at, first_week, begins_at) and begins_at <= first_at - interval 3 days as starts_new,
        has_rates is not null as is_jobs,
        coalesce(has_rates, false) as has_rates,
        if(is_jobs, jobs_through, reports_through) as pulled_week
    from (
        select
            series,
            project,
            family_id,
            backend,
            min(week) as first_week,
            min(first_at) as first_at,
            if(arg_min(begins_in_report, week), 'report', 'ci_job') as kind
        from internal.weekly_hits
        group by all
    )
    join (
        select project, max(newest_at) as newest_at, max(pulled_week) filter (kind = 'report') as reports_through
        from internal.coverage
        group by project
    ) using (project)
    left join internal.histories using (project, kind)
    left join (
        select hash(project, family_id, backend) as series, bool_or(has_rates) as has_rates,
            max(pulled_week) as jobs_through
        from internal.sightings
        join pulled_jobs using (job)
        group by series
    ) using (series)
)

select
    series,
    project,
    family_id,
    backend,
    week,
    coalesce(week + 7 > pulled_week, true) as is_partial,
    starts_new and week = first_week as is_new,
    has_rates,
    greatest(last_at, present_at) as seen_at,
    coalesce(failed_jobs, 0) as failed_jobs,
    coalesce(exposed, 0) + coalesce(strays, 0) as total_jobs,
    coalesce(attempts, 0) as attempts,
    coalesce(reports, 0) as reports,
    coalesce(if(is_jobs, failed_jobs, reports), 0) as hits,
    greatest(coalesce(if(is_jobs, total_jobs, threads), 0), hits) as trials,
    if(is_jobs, greatest(coalesce(weighted, 0) + coalesce(strays, 0), hits), trials) as weighted,
    if(is_jobs, least(coalesce(weighted_sure, 0) + hits, greatest(weighted + coalesce(strays, 0), hits)), trials)
        as sure,
    -- An attempt that shows the family hides nothing of it.
    greatest(blind - coalesce(unaccounted_jobs, 0), 0) as blind,
    seen_at is null and hits = 0 as is_absent,
    if(is_absent, coalesce(weighted_sure, 0), 0) as clean,
    if(is_absent, coalesce(surely_exposed, 0), 0) as clean_jobs,
    is_absent and coalesce(weekly_exposures.is_watched, false) as is_watched
from (select *, first_week + unnest(range(0, last_week - first_week + 1, 7))::integer as week from spans)
left join (select series, week, failed_jobs, unaccounted_jobs, reports, strays, last_at from internal.weekly_hits)
    using (series, week)
left join (
    select hash(project, family_id, backend) as series, internal.week_of(created_at) as week, max(created_at) as present_at
    from internal.blind_spots
    anti join internal.old_code_hits using (family_id, document)
    where is_present and is_trunk
    group by all
) using (series, week)
left join internal.weekly_exposures using (series, week)
left join threads using (project, week);
