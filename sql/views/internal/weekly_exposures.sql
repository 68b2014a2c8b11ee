-- One row per series and week, as in internal.weekly_counts: the trunk attempts of the jobs where it was ever seen,
-- and of their successors.
-- In the weighted sums a job counts by how often it hits the family, so that retiring the job that fails fixes nothing.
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
    select series, internal.week_of(blind_spots.created_at) as week, weight
    from internal.blind_spots
    join weights using (family_id, job)
    join stored.diagnoses on hash(document_id) = document
    where is_trunk and not is_picked and (conclusion = 'success' or is_accounted_for and conclusion in ('failure', 'timed_out'))
        and internal.is_exposed(conclusion <> 'success', stage_reached, tests_finished, suites_ran, stage, suite)
),

job_weeks as (
    select series, week, attempts, exposed, surely_exposed, blind, weight
    from weights
    join internal.target_weeks using (target)
    union all
    -- The family's own blind spots were counted as sure above.
    select series, week, 0, 0, -1, 1, weight from spot_weeks
    union all
    select series, week, attempts, attempts, if(is_accounted_for, attempts, 0), if(is_accounted_for, 0, attempts), 1
    from internal.successors
    join internal.attempt_weeks using (job)
    where is_trunk and not is_picked and week >= start_week and list_contains(suites_ran, suite)
)

select
    series,
    week,
    sum(attempts)::bigint as attempts,
    sum(exposed)::bigint as exposed,
    greatest(sum(surely_exposed), 0)::bigint as surely_exposed,
    sum(blind)::bigint as blind,
    round(sum(exposed * weight))::bigint as weighted,
    greatest(round(sum(surely_exposed * weight)), 0)::bigint as weighted_sure
from job_weeks
group by all;
