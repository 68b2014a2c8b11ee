-- One row per job, place in it where a family strikes, and week: its trunk attempts. target is a hash of the first two.
-- exposed leaves out those known to have stopped short, and surely_exposed also those whose logs do not say.
-- A blind attempt is one of the latter that nothing explains: its log is gone, not mined yet, or not understood.
create view internal.target_weeks as
with trunk_weeks as materialized (from internal.attempt_weeks where is_trunk and not is_picked and week is not null),

unexplained as (
    select job, week, greatest(failed - coalesce(explained, 0), 0) as unexplained
    from (select job, week, sum(attempts) filter (failed) as failed from trunk_weeks group by all)
    left join (
        select job, internal.week_of(created_at) as week, count(*) as explained
        from internal.hits
        where is_trunk and not is_picked and is_primary and not is_status_only
        group by all
    ) using (job, week)
)

select target, week, attempts, exposed, surely_exposed, least(exposed - surely_exposed, unexplained)::integer as blind
from (
    select
        job,
        hash(job, stage, suite) as target,
        week,
        sum(attempts)::integer as attempts,
        sum(if(is_exposed is false, 0, attempts))::integer as exposed,
        sum(if(is_exposed, attempts, 0))::integer as surely_exposed
    from (
        select *, internal.is_exposed(failed, stage_reached, tests_finished, suites_ran, stage, suite) as is_exposed
        from (select distinct job, stage, suite from internal.targets)
        join trunk_weeks using (job)
    )
    group by all
)
join unexplained using (job, week);
