-- One row per state: the rows of test_health that pass the filters, and whether $states asks for it.
select state, count(*) as tests, internal.is_in_states(state, $states) as is_asked
from internal.selected_tests($project, $branch, $job, $test, $platform)
where failed_runs + retried_runs > 0
group by state;
