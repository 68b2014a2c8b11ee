-- One row per backend, for $week and for the week before: how green the trunk's jobs were, and how long they stayed red.
-- oldest is the run of failures that had lasted longest at the week's end, of those that nobody owns or has muted.
with weeks as (
    select week, week::timestamp::timestamptz as starts_at, starts_at + interval 168 hours as ends_at
    from unnest([$week::date, $week::date - 7]) as weeks (week)
),

runs as (
    select week, backend, sum(attempt_weeks.attempts)::bigint as runs,
        sum(if(failed, 0, attempt_weeks.attempts))::bigint as green_runs
    from internal.attempt_weeks
    join weeks using (week)
    join internal.job_totals using (job, project)
    where is_trunk and not is_picked and has_rates and internal.is_within(null, project, null, null, $project)
    group by all
),

spells as (
    select
        *,
        ended_at < ends_at and passes_before > 0 as was_mended,
        coalesce(ended_at >= ends_at, state <> 'retired' or last_run_at >= ends_at) as is_red,
        is_red and owner is null and not is_muted as is_unowned
    from internal.noted_spells
    join weeks on began_at < ends_at and coalesce(ended_at >= starts_at, last_run_at >= starts_at)
    where internal.is_within(null, project, null, null, $project)
),

waits as (
    select
        week,
        backend,
        count(*) filter (was_mended) as recoveries,
        median(epoch(ended_at) - epoch(began_at)) filter (was_mended) as seconds_to_green,
        count(*) filter (ended_at < ends_at and passes_before = 0) as first_passes,
        count(*) filter (is_red) as red_jobs,
        count(*) filter (is_unowned) as unowned_jobs,
        arg_min(
            {
                project: project, workflow: workflow, job_name: job_name, shard: shard, family_id: family_id, title: title,
                passes_before: passes_before,
                seconds: epoch(least(ends_at, (select max(last_run_at) from internal.job_states))) - epoch(began_at)
            },
            (began_at, job_name, line)
        ) filter (is_unowned) as oldest
    from spells
    group by all
)

select
    week,
    backend,
    runs,
    green_runs,
    coalesce(recoveries, 0) as recoveries,
    seconds_to_green,
    coalesce(first_passes, 0) as first_passes,
    coalesce(red_jobs, 0) as red_jobs,
    coalesce(unowned_jobs, 0) as unowned_jobs,
    oldest
from runs
left join waits using (week, backend)
order by backend in ('cpu', 'unknown'), runs desc, backend;
