-- One row: what limits the conclusions from a week's jobs.
-- stops_at is its last job's time, if that is two days or more earlier in the week than usual.
-- untested_jobs stopped before any test, in jobs that have run tests.
with lasts as (
    select week, max(last_at) as last_at, epoch(max(last_at)) - epoch(week) as seconds
    from internal.attempt_weeks
    where week between $week::date - 56 and $week
    group by week
)

select
    (
        select last_at from lasts
        where week = $week and seconds <= (select median(seconds) from lasts where week < $week) - 2 * 86400
    ) as stops_at,
    (
        select coalesce(sum(attempts), 0)::bigint from internal.attempt_weeks
        where week = $week and failed and stage_reached <> 'test'
            and job in (select job from internal.attempt_weeks where stage_reached = 'test')
    ) as untested_jobs,
    (select count(*) > 0 from family_weeks where week = $week and q_value is not null) as has_tested_trends,
    (
        select coalesce(list(distinct lacks), []) from internal.runner_evidence
        where job in (select job from internal.attempt_weeks where week = $week)
    ) as runners_lack;
