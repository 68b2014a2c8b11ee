-- The rows of internal.noted_tests that are flaky and pass the filters, for the tests that are broken in no job at all.
-- Where passes are not stored, a job never retires. If the test has no result for long, it has passed or no longer runs.
from internal.selected_tests($project, $branch, $job, $test, $platform) as tests
where state = 'flaky' and exists (
    from internal.job_states as job
    where job.line = tests.line and epoch(tests.last_run_at) + greatest(patience_s, 14 * 86400)
        >= (select epoch(max(last_run_at)) from internal.job_states where project = tests.project)
) and test not in (
    select test
    from internal.test_states
    where state in ('broken', 'unknown') and internal.is_within(null, project, null, null, $project)
)
order by test_id, failed_runs + retried_runs desc, job_name, line;
