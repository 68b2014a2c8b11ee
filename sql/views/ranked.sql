-- One row per family and platform that has an incident within the filters, on any branch.
-- The columns are those of ranking, with platform for backend, and is_muted. A muted family has no rank.
--
-- dimension: backend (the default), gpu_arch, gpu_model, os or project
-- measure: What to rank by: incidents (the default), rate or hours
-- since: Start of the window, included
-- until: End of the window, excluded
-- in_project: Only this project
-- on_branch: Only jobs on this branch
-- at_commit: Only jobs at the commit that starts so
-- in_run: Only the jobs of this run
create macro ranked(
    dimension := 'backend',
    measure := 'incidents',
    since := null,
    until := null,
    in_project := null,
    on_branch := null,
    at_commit := null,
    in_run := null
) as table
-- Long texts are hashed in the steps that see millions of rows, and the documents are read only once.
with incidents as (
    select
        family_id,
        internal.platform_of(dimension, backend, gpu_arch, gpu_model, os, project) as platform,
        if(lane is null, null, hash(lane)) as lane_id,
        hash(thread_id) as thread,
        min(hash(project, kind)) as origin,
        bool_or(is_selected) as is_selected,
        bool_or(is_gpu) as is_gpu_error,
        bool_or(backend <> 'cpu' and backend <> 'unknown') as is_on_gpu,
        bool_or(lane is not null or not backend_is_weak) as is_sure,
        min(created_at) as first_seen,
        max(created_at) as last_seen,
        max(duration_s) as duration_s
    from internal.selected('internal.causes', since, until, in_project, on_branch, at_commit, in_run)
    where in_project is null or lower(project) = lower(in_project::varchar)
    group by family_id, platform, lane_id, thread
),

sightings as materialized (
    select
        family_id,
        platform,
        lane_id as lane,
        origin,
        count(*) as all_incidents,
        count(if(is_selected, 1, null)) as incidents,
        bool_or(is_gpu_error) as is_gpu_error,
        bool_or(is_on_gpu) as is_on_gpu,
        bool_or(is_sure) as is_sure,
        min(first_seen) as first_seen,
        max(last_seen) as last_seen,
        sum(if(is_selected, duration_s, null)) / 3600 as hours_lost
    from incidents
    group by family_id, platform, lane_id, origin
),

activity as materialized (
    select
        project,
        kind,
        job_key,
        job_name,
        conclusion,
        (text_bytes > 0)::integer as has_text,
        is_selected,
        count(*) as documents,
        min(created_at) as first_at,
        max(created_at) as last_at
    from internal.selected('internal.concluded', since, until, in_project, on_branch, at_commit, in_run)
    group by all
),

firsts as (select project, kind, conclusion, has_text as text_bytes, first_at as created_at from activity),

lanes as materialized (
    select
        hash(coalesce(job_key, project)) as lane,
        hash(project, 'ci_job') as origin,
        totals.*,
        internal.platform_of(dimension, backend, gpu_arch, gpu_model, os, project) as platform,
        coalesce(backend = 'cpu', false) as is_cpu,
        bool_or(passes) over (partition by project) as has_rates
    from (
        select
            project,
            job_key,
            min(job_name) as job_name,
            sum(documents)::bigint as all_attempts,
            sum(if(is_selected, documents, 0))::bigint as attempts,
            bool_or(conclusion = 'success') as passes,
            min(first_at) as first_at,
            max(last_at) as last_at,
            min(first_at) filter (is_selected) as first_selected_at
        from activity
        where internal.is_finished(kind, conclusion)
        group by project, job_key
    ) as totals
    left join internal.job_platforms using (job_key)
),

-- Each family on each platform, for each project's jobs and for its reports.
shares as materialized (
    select
        family_id,
        platform,
        origin,
        lane is not null as is_jobs,
        sum(all_incidents)::bigint as all_incidents,
        sum(incidents)::bigint as incidents,
        bool_or(is_gpu_error) as is_gpu_error,
        bool_or(is_on_gpu) as is_on_gpu,
        bool_or(is_sure) as is_sure,
        min(first_seen) as first_seen,
        max(last_seen) as last_seen,
        sum(hours_lost) as hours_lost
    from sightings
    group by all
),

exposures as (
    select family_id, at_risk.platform, sum(attempts) as total_jobs, sum(attempts) filter (has_rates) as rated_jobs
    from internal.at_risk('sightings', 'lanes') as at_risk
    join lanes using (lane)
    group by all
),

-- Each family as a whole, and where it is if that is one platform.
spans as materialized (
    select
        family_id,
        min(first_seen) as first_seen,
        max(last_seen) as last_seen,
        arg_min(origin, (first_seen, origin)) as first_origin,
        bool_or(is_gpu_error) as is_gpu_error,
        list(distinct platform) filter (platform <> 'unknown' and is_sure) as platforms,
        list(distinct origin) filter (is_jobs) as origins,
        sum(all_incidents) filter (platform <> 'unknown' and is_jobs) as hits
    from shares
    group by family_id
),

comparisons as (
    select
        family_id,
        greatest(hits, sum(attempts) filter (platform = platforms[1])) as attempts_here,
        coalesce(sum(attempts) filter (
            platform not in (platforms[1], 'unknown')
            and not (is_gpu_error and is_cpu)
            and coalesce(first_at <= last_seen + interval 7 days and last_at >= first_seen - interval 7 days, true)
        ), 0) as attempts_elsewhere
    from (select *, unnest(origins) as origin from spans where len(platforms) = 1 and hits > 0)
    join (
        select origin, platform, is_cpu, sum(all_attempts) as attempts, min(first_at) as first_at, max(last_at) as last_at
        from lanes
        group by all
    ) using (origin)
    group by family_id, hits
),

novelty as (
    select coalesce(
        since::timestamptz,
        if(at_commit is null and in_run is null, null, (select min(first_selected_at) from lanes)),
        least(until::timestamptz, greatest((select max(last_at) from lanes), (select max(last_seen) from spans)))
            - interval 7 days
    ) as new_since
),

verdicts as (
    select
        family_id,
        coalesce(first_seen >= new_since and begins_at < new_since, false) as is_new,
        case
            when len(platforms) > 1 then 'several'
            when dimension = 'project' or attempts_here is null then null
            when attempts_elsewhere = 0 then 'never_ran_elsewhere'
            when internal.fisher(hits, attempts_here, 0, attempts_elsewhere) <= 0.01 then 'specific'
            else 'too_few'
        end as scope
    from spans
    cross join novelty
    left join internal.histories('firsts') on hash(project, kind) = first_origin
    left join comparisons using (family_id)
),

totals as (
    select
        family_id,
        platform,
        sum(incidents)::bigint as incidents,
        coalesce(sum(incidents) filter (is_jobs), 0)::bigint as failed_jobs,
        coalesce(sum(incidents) filter (has_rates), 0)::bigint as rated_failures,
        sum(hours_lost) as hours_lost,
        bool_or(is_gpu_error or is_on_gpu) as is_gpu,
        min(first_seen) as first_seen,
        max(last_seen) as last_seen
    from shares
    left join (select distinct origin, has_rates from lanes) using (origin)
    group by all
    having sum(incidents) > 0
),

measured as (
    select
        *,
        rated_failures / nullif(rated_jobs, 0) as rate,
        internal.wilson(rated_failures, rated_jobs, -1) as rate_low,
        internal.wilson(rated_failures, rated_jobs, 1) as rate_high,
        -- Rounded, because a parallel sum differs in its last digits from run to run.
        round(hours_lost, 6) as hours,
        case measure
            when 'incidents' then incidents
            when 'rate' then rate
            when 'hours' then hours
            else error('the measure is incidents, rate or hours')
        end as score
    from totals
    left join exposures using (family_id, platform)
    join verdicts using (family_id)
    join internal.family_notes using (family_id)
)

select
    platform,
    if(is_muted, null, row_number() over (
        partition by platform, is_muted order by score desc nulls last, incidents desc, last_seen desc, family_id
    )) as rank,
    family_id,
    title,
    incidents,
    failed_jobs,
    incidents - failed_jobs as reports,
    total_jobs::bigint as total_jobs,
    rate,
    rate_low,
    rate_high,
    hours as hours_lost,
    is_gpu,
    is_new,
    scope,
    first_seen,
    last_seen,
    is_muted
from measured
order by platform, rank nulls last, family_id;
