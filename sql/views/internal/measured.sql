-- The rows of ranked() without titles and mutes. place is the rank that a family would have if none were muted.
create macro internal.measured(dimension, measure, since, until, in_project, on_branch, at_commit, in_run, in_job, in_test)
as table
with chosen_attempts as materialized (
    from internal.selected_attempts(since, until, in_project, on_branch, at_commit, in_run, in_job)
),

incidents as (
    select
        family_id,
        internal.platform_of(dimension, backend, gpu_arch, gpu_model, os, project) as platform,
        job,
        min(project) as project_name,
        max(duration_s) as duration_s,
        bool_or(is_picked) as is_picked,
        count(stray_hits.document) > 0 as is_stray
    from internal.selected_hits(since, until, in_project, on_branch, at_commit, in_run, in_job, in_test)
    left join internal.stray_hits using (family_id, document)
    group by family_id, platform, job, incident
),

totals as (
    select
        family_id,
        platform,
        count(*) as incidents,
        count(job) as failed_jobs,
        count(*) filter (has_rates and not is_picked) as rated_failures,
        count(*) filter (is_stray) as strays,
        count(*) filter (is_stray and has_rates and not is_picked) as rated_strays,
        -- Rounded, because a parallel sum differs in its last digits from run to run.
        round(sum(duration_s) / 3600, 6) as hours_lost,
        count(distinct project_name) as projects
    from incidents
    left join (select job, has_rates from internal.job_totals) using (job)
    group by all
),

target_attempts as (
    select
        target,
        sum(attempts) as exposed,
        sum(attempts) filter (has_rates and not is_picked) as rated_exposed
    from internal.job_targets
    join chosen_attempts using (job)
    join (select job, has_rates from internal.job_totals) using (job)
    where internal.is_exposed(failed, stage_reached, tests_finished, suites_ran, stage, suite) is not false
    group by all
),

exposures as (
    select family_id, platform, sum(coalesce(exposed, 0)) as exposed, sum(rated_exposed) as rated_exposed
    from (
        select distinct family_id, internal.platform_of(dimension, backend, gpu_arch, gpu_model, os, project) as platform, target
        from internal.sightings
        where job is not null and internal.is_within(null, project, null, null, in_project)
    )
    left join target_attempts using (target)
    group by all
),

ever as (
    select
        family_id,
        internal.platform_of(dimension, backend, gpu_arch, gpu_model, os, project) as platform,
        -- A report that only mentions a GPU is no GPU failure. A job counts unless it is known to be CPU work.
        bool_or(is_gpu_error or in_jobs and backend <> 'cpu') as is_gpu,
        string_agg(distinct accelerator, ', ' order by accelerator) as accelerator,
        min(first_seen) as first_seen,
        max(last_seen) as last_seen
    from internal.family_platforms
    where internal.is_within(null, project, null, null, in_project)
    group by all
),

novelty as (
    select coalesce(
        since::timestamptz,
        if(at_commit is null and in_run is null, null, (select min(first_at) from chosen_attempts)),
        least(until::timestamptz, max(ends_at)) - interval 7 days
    ) as new_since
    from internal.histories
    where internal.is_within(null, project, null, null, in_project)
),

measured as (
    select
        *,
        nullif(greatest(coalesce(rated_exposed, 0) + rated_strays, rated_failures), 0)::bigint as rated_jobs,
        if(failed_jobs > 0 and rated_failures = 0, null, rated_failures / rated_jobs) as rate,
        case measure
            when 'incidents' then incidents
            when 'rate' then rate
            when 'hours' then hours_lost
            else error('the measure is incidents, rate or hours')
        end as score
    from totals
    join ever using (family_id, platform)
    left join exposures using (family_id, platform)
    join internal.scopes(dimension, in_project) using (family_id)
)

select
    platform,
    row_number() over (partition by platform order by score desc nulls last, incidents desc, last_seen desc, family_id)
        as place,
    family_id,
    incidents,
    failed_jobs,
    incidents - failed_jobs as reports,
    (exposed + strays)::bigint as total_jobs,
    rate,
    if(rate is null, null, internal.wilson(rated_failures, rated_jobs, -1)) as rate_low,
    if(rate is null, null, internal.wilson(rated_failures, rated_jobs, 1)) as rate_high,
    hours_lost,
    is_gpu,
    internal.is_new(first_ever, new_since, begins_at) as is_new,
    scope,
    first_seen,
    last_seen,
    projects,
    accelerator
from measured
cross join novelty;
