-- One row per series and week, as in internal.weekly_counts: the trunk attempts of the jobs where it was ever seen,
-- and of their successors.
-- In the weighted sums a job counts by how often it hits the family, so that retiring the job that fails fixes nothing.
create view internal.weekly_exposures as
with weights as (
    select
        series,
        hash(job, stage, suite) as target,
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

job_weeks as (
    select series, week, attempts, exposed, surely_exposed, blind, weight
    from weights
    join internal.target_weeks using (target)
    union all
    select series, week, attempts, attempts, attempts, 0, 1
    from internal.successors
    join internal.attempt_weeks using (job)
    where is_trunk and not is_picked and week >= start_week and list_contains(suites_ran, suite)
)

select
    series,
    week,
    sum(attempts)::bigint as attempts,
    sum(exposed)::bigint as exposed,
    sum(surely_exposed)::bigint as surely_exposed,
    sum(blind)::bigint as blind,
    round(sum(exposed * weight))::bigint as weighted,
    round(sum(surely_exposed * weight))::bigint as weighted_sure
from job_weeks
group by all;
