-- The rows of test_health that pass the filters, the worst first, with the other columns of internal.noted_tests.
from internal.selected_tests($project, $branch, $job, $test, $platform)
where failed_runs + retried_runs > 0 and internal.is_in_states(state, $states)
order by internal.badness(state) desc, if(state = 'unknown', last_failed_at::date, null) desc, red_streak desc,
    last_failed_at desc, project, test_id, job_name, line
limit $limit offset $offset;
