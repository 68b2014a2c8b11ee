-- The attempts that pass the filters of a ranking, counted by job and by how they ended.
-- Where no filter cuts into a week, they have been counted before.
create macro internal.selected_attempts(since, until, in_project, on_branch, at_commit, in_run, in_job) as table
with chosen as (
    select job, is_picked, failed, stage_reached, tests_finished, suites_ran, attempts, first_at
    from internal.attempt_weeks
    where internal.is_whole_weeks(since, until, on_branch, at_commit, in_run, in_job)
        and internal.is_within(first_at, project, since, until, in_project)
    union all
    select job, is_picked, failed, stage_reached, tests_finished, suites_ran, 1, created_at
    from internal.attempts
    where not internal.is_whole_weeks(since, until, on_branch, at_commit, in_run, in_job)
        and internal.is_within(created_at, project, since, until, in_project)
        and internal.is_selected(branch, commit, run_id, on_branch, at_commit, in_run)
        and internal.is_job(job_key, in_job)
)

select job, is_picked, failed, stage_reached, tests_finished, suites_ran, sum(attempts)::bigint as attempts,
    min(first_at) as first_at
from chosen
group by all;
