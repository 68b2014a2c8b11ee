-- One row per job, week and way that its attempts ended: the rows of internal.attempts, counted.
create view internal.attempt_weeks as
select
    project,
    source,
    job_key,
    job,
    internal.week_of(created_at) as week,
    is_trunk,
    is_picked,
    failed,
    is_accounted_for,
    stage_reached,
    tests_finished,
    suites_ran,
    log_backend,
    log_backend_is_weak,
    text_bytes > 0 as has_log,
    if(failed, log_status, null) as log_status,
    coalesce(in_complete_set, false) as in_complete_set,
    count(*) as attempts,
    sum(duration_s) as seconds,
    min(created_at) as first_at,
    max(created_at) as last_at
from internal.attempts
group by all;
