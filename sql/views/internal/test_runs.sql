-- The rows of internal.job_runs, once for each attempt that failed or has a log, with what that lists of its tests.
-- bit stands for one of the line's last 50 runs, the latest lowest, so that a test's latest results fit in a number.
-- A blind run may have failed a test, or stopped before it, without naming it.
create view internal.test_runs as
select
    runs.*,
    if(back < 50, 1::bigint << back, 0) as bit,
    passed_sets,
    passed_sets is not null as is_listed,
    failed and (tests_finished is false or not is_listed and is_accounted_for is not true) as is_blind
from (
    select
        line, place, back, project, failed, is_picked, commit, created_at,
        hash(coalesce(commit, run_id, document_id)) as code,
        coalesce(logged_document, document) as document,
        is_accounted_for,
        tests_finished,
        suites_ran
    from internal.job_runs
    left join (
        select coalesce(leading_run, run) as run, document as logged_document, is_accounted_for, tests_finished, suites_ran
        from internal.trunk_attempts
        left join internal.twin_runs using (run)
        where not is_bare_pass
    ) using (run)
) as runs
left join stored.test_runs on hash(document_id) = document;
