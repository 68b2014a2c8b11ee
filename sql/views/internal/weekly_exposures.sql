-- One row per series and week, as in internal.weekly_counts: the trunk attempts of the jobs where it was ever seen,
-- and of their successors.
-- In the weighted sums a job counts by how often it hits the family, so that retiring the job that fails fixes nothing.
-- is_watched: Whether the jobs that could show it absent weigh over four times those that were red and could not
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
    select series, target, internal.week_of(blind_spots.created_at) as week, weight, count(*)::integer as spots
    from internal.blind_spots
    join weights using (family_id, job)
    join stored.diagnoses on hash(document_id) = document
    where is_trunk and not is_picked and (conclusion = 'success' or is_accounted_for and conclusion in ('failure', 'timed_out'))
        and internal.is_exposed(conclusion <> 'success', stage_reached, tests_finished, suites_ran, stage, suite)
    group by all
),

job_weeks as (
    select series, week, attempts, exposed, surely_exposed, blind, weight,
        case when surely_exposed > 0 then 1 when has_failed then -4 else 0 end as vote
    from weights
    join internal.target_weeks using (target)
    union all
    -- The family's own blind spots were counted as sure above.
    select series, week, 0, 0, -spots, spots, weight, if(spots >= surely_exposed, -5, 0)
    from spot_weeks
    join internal.target_weeks using (target, week)
    union all
    select series, week, sum(attempts)::integer as runs, runs, sum(if(is_accounted_for, attempts, 0))::integer as sure,
        runs - sure, 1, if(sure > 0, 1, -4)
    from internal.successors
    join internal.attempt_weeks using (job)
    where is_trunk and not is_picked and week >= start_week and list_contains(suites_ran, suite)
    group by series, job, week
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
    sum(vote * weight) > 1e-9 as is_watched
from job_weeks
group by series, week;
