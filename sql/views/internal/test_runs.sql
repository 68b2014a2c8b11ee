-- The rows of internal.job_runs, with what each lists of its tests. bit stands for one of the line's last 50 runs, the
-- latest lowest, so that a test's latest results fit in a number.
create view internal.test_runs as
select
    line, place, back, document_id, project, failed, is_picked, commit, created_at,
    hash(coalesce(commit, run_id, document_id)) as code,
    if(back < 50, 1::bigint << back, 0) as bit,
    passed_sets, failed_tests, retried_tests,
    passed_sets is not null as is_listed
from internal.job_runs
left join stored.test_runs using (document_id);
