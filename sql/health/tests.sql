-- The rows of test_health that pass the filters, the worst first, with the other columns of internal.noted_tests.
-- counts says how many there are in each state. Retired tests come only if $states names them.
with chosen as not materialized (
    from internal.selected_tests($project, $branch, $job, $test, $platform)
    where failed_runs + retried_runs > 0 and internal.is_in_states(state, $states)
)

select *, (select histogram(state) from chosen) as counts
from chosen
order by internal.badness(state) desc, red_streak desc, last_failed_at desc, project, test_id, job_name, line
limit $limit offset $offset;
