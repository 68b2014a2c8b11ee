-- One row per project, family, backend and week, from its first week to the project's last: what trends test.
-- series is a hash of the first three. hits and trials are trunk jobs; for a family that only reports show, its threads and all the project's threads.
create view internal.weekly_counts as
with lanes as materialized (from internal.lanes),

coverage as materialized (from internal.coverage),

incidents as materialized (
    select
        min(project) as project,
        family_id,
        backend as platform,
        lane,
        bool_and(kind = 'report' or internal.is_trunk(project, event, branch, usual_trunks)) as counts,
        min(created_at) as created_at,
        internal.week_of(min(created_at)) as week
    from internal.causes
    cross join internal.trunks
    group by family_id, backend, lane, thread_id
),

weekly_incidents as materialized (
    select
        project,
        family_id,
        platform,
        hash(project, family_id, platform) as series,
        week,
        count(lane) as failed_jobs,
        count(*) - count(lane) as reports,
        min(created_at) as first_at,
        arg_min(if(lane is null, 'report', 'ci_job'), (created_at, lane)) as first_kind
    from incidents
    where counts and week is not null
    group by all
),

sightings as materialized (
    select family_id, platform, lane, count(week) filter (counts) as hits from incidents group by all
),

-- A blind attempt failed, and nothing says why: its log is gone, not mined yet, or not understood.
lane_weeks as materialized (
    select
        lane,
        week,
        attempts,
        greatest(failed - coalesce(explained, 0), 0) as blind,
        -- An attempt that failed may have stopped before it could hit the family, unless the lane never passes.
        attempts - if(passes, failed, blind) as clean
    from (
        select lane, internal.week_of(created_at) as week, count(*) as attempts, count(*) filter (failed) as failed
        from internal.trunk_attempts
        group by all
    )
    join lanes using (lane)
    left join (
        select lane, internal.week_of(created_at) as week, count(*) as explained
        from internal.trunk_causes
        where is_primary
        group by all
    ) using (lane, week)
),

-- A job name weighs by how often it hits the family, so that retiring the job that fails is not read as a fix.
weighted_lanes as materialized (
    select
        hash(project, family_id, at_risk.platform) as series,
        lane,
        has_rates,
        pulled_through,
        coalesce(
            sum(hits) over job / nullif(sum(attempts) over job, 0)
            / nullif(sum(hits) over whole / sum(attempts) over whole, 0),
            0
        ) as weight
    from internal.at_risk('sightings', 'lanes') as at_risk
    left join sightings using (family_id, platform, lane)
    join lanes using (lane)
    left join (select lane, sum(attempts) as attempts from lane_weeks group by lane) using (lane)
    left join (
        select lane, max(pulled_through) as pulled_through
        from (select lane, project, 'ci_job' as kind, unnest(sources) as source from lanes)
        join coverage using (project, kind, source)
        group by lane
    ) using (lane)
    window
        whole as (partition by project, family_id, at_risk.platform),
        job as (partition by project, family_id, at_risk.platform, job_name)
),

exposures as (
    select
        series,
        week,
        sum(attempts)::bigint as total_jobs,
        sum(blind)::bigint as blind,
        round(sum(attempts * weight))::bigint as weighted,
        round(sum(clean * weight))::bigint as clean
    from weighted_lanes
    join lane_weeks using (lane)
    group by all
),

threads as (
    select project, internal.week_of(created_at) as week, count(distinct thread_id) as threads
    from stored.documents
    where kind = 'report'
    group by all
),

spans as (
    select
        series,
        project,
        family_id,
        platform,
        first_week,
        greatest(first_week, internal.week_of(newest_at)) as last_week,
        coalesce(begins_at < first_week and begins_at <= first_at - interval 3 days, false) as starts_new,
        has_rates is not null as is_jobs,
        coalesce(has_rates, false) as has_rates,
        if(is_jobs, jobs_through, reports_through) as pulled_through
    from (
        select
            project,
            family_id,
            platform,
            series,
            min(week) as first_week,
            min(first_at) as first_at,
            arg_min(first_kind, week) as kind
        from weekly_incidents
        group by all
    )
    join (
        select project, max(newest_at) as newest_at, max(pulled_through) filter (kind = 'report') as reports_through
        from coverage
        group by project
    ) using (project)
    left join internal.histories('stored.documents') using (project, kind)
    left join (
        select series, bool_or(has_rates) as has_rates, max(pulled_through) as jobs_through
        from weighted_lanes
        group by series
    ) using (series)
)

select
    series,
    project,
    family_id,
    platform as backend,
    week,
    coalesce(week + 7 > internal.week_of(pulled_through), true) as is_partial,
    starts_new and week = first_week as is_new,
    has_rates,
    coalesce(failed_jobs, 0) as failed_jobs,
    coalesce(total_jobs, 0) as total_jobs,
    coalesce(reports, 0) as reports,
    coalesce(if(is_jobs, failed_jobs, reports), 0) as hits,
    greatest(coalesce(if(is_jobs, total_jobs, threads), 0), hits) as trials,
    if(is_jobs, greatest(coalesce(weighted, 0), hits), trials) as weighted,
    coalesce(blind, 0) as blind,
    coalesce(clean, 0) as clean
from (select *, first_week + unnest(range(0, last_week - first_week + 1, 7))::integer as week from spans)
left join (select series, week, failed_jobs, reports from weekly_incidents) using (series, week)
left join exposures using (series, week)
left join threads using (project, week);
