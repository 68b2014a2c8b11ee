-- One row per series and week, as in internal.weekly_counts: the trunk attempts of the jobs where it was ever seen,
-- and of their successors.
-- In the weighted sums a job counts by how often it hits the family, so that retiring the job that fails fixes nothing.
-- is_watched: Whether the jobs that could show it absent far outweigh those that were red and could not
create view internal.weekly_exposures as
with weights as (
    select
        series,
        family_id,
        job,
        stage,
        suite,
        target,
        coalesce(trunk_hits / attempts / nullif(sum(trunk_hits) over whole / sum(attempts) over whole, 0), 0) as weight
    from (
        select hash(project, family_id, backend) as series, family_id, job, sum(trunk_hits) as trunk_hits
        from internal.sightings
        group by all
    )
    join internal.targets using (family_id, job)
    join (select job, sum(attempts) as attempts
        from internal.attempt_weeks where is_trunk and not is_picked group by job) using (job)
    window whole as (partition by series)
),

spot_weeks as (
    select series, job, internal.week_of(blind_spots.created_at) as week, weight
    from internal.blind_spots
    join weights using (family_id, job)
    join stored.diagnoses on hash(document_id) = document
    where is_trunk and not is_picked and (conclusion = 'success' or is_accounted_for and conclusion in ('failure', 'timed_out'))
        and internal.is_exposed(conclusion <> 'success', stage_reached, tests_finished, suites_ran, stage, suite)
),

parts as (
    select series, job, week, attempts, exposed, surely_exposed, blind, weight, has_failed
    from weights
    join internal.target_weeks using (target)
    union all
    -- The family's own blind spots were counted as sure above.
    select series, job, week, 0, 0, -1, 1, weight, true from spot_weeks
    union all
    select series, job, week, attempts, attempts, if(is_accounted_for, attempts, 0), if(is_accounted_for, 0, attempts), 1, failed
    from internal.successors
    join internal.attempt_weeks using (job)
    where is_trunk and not is_picked and week >= start_week and list_contains(suites_ran, suite)
),

job_weeks as (
    select
        series, week, weight, bool_or(has_failed) as has_failed,
        sum(columns(['attempts', 'exposed', 'surely_exposed', 'blind']))::bigint
    from parts
    group by series, job, week, weight
)

select
    series,
    week,
    sum(attempts)::bigint as attempts,
    sum(exposed)::bigint as exposed,
    greatest(sum(surely_exposed), 0)::bigint as surely_exposed,
    sum(blind)::bigint as blind,
    round(sum(exposed * weight))::bigint as weighted,
    greatest(round(sum(surely_exposed * weight)), 0)::bigint as weighted_sure,
    sum(case when surely_exposed > 0 then weight when has_failed then -4 * weight else 0 end) > 1e-9 as is_watched
from job_weeks
group by series, week;
