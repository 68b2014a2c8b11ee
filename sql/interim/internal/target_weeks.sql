-- One row per row of internal.job_targets and week: the job's trunk attempts.
-- exposed leaves out those known to have stopped short. surely_exposed also leaves out those whose logs do not say, and
-- the blind ones: those that are not accounted for, as when a log is gone, not mined yet, or not understood.
create view internal.target_weeks as
select
    target,
    week,
    sum(attempts)::integer as attempts,
    bool_or(failed) as has_failed,
    sum(if(is_exposed is false, 0, attempts))::integer as exposed,
    sum(if(is_exposed and is_accounted_for, attempts, 0))::integer as surely_exposed,
    sum(if(is_exposed is false or is_accounted_for, 0, attempts))::integer as blind
from (
    select *, internal.is_exposed(failed, stage_reached, tests_finished, suites_ran, stage, suite) as is_exposed
    from internal.job_targets
    join (from internal.attempt_weeks where is_trunk and not is_picked and week is not null) using (job)
)
group by all;
