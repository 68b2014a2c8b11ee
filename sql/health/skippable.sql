-- The rows of internal.noted_tests that are flaky and pass the filters, for the tests that are broken in no job at all.
from internal.selected_tests($project, $branch, $job, $test, $platform)
where state = 'flaky' and test not in (
    select test
    from internal.test_states
    where state in ('broken', 'unknown') and internal.is_within(null, project, null, null, $project)
)
order by test_id, failed_runs + retried_runs desc, job_name, line;
