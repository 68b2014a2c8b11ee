-- One row per test and job that has a result for it, also where it has never failed; the worst first.
-- It has the tests that are in one of $states in some job; with neither $states nor $test, those that are red or flaky.
with chosen as not materialized (
    from internal.selected_tests($project, $branch, $job, $test, $platform) where state <> 'retired'
)

from chosen
semi join (
    from chosen
    where if(len($states::varchar[]) = 0, state <> 'passing' or $test is not null, list_contains($states::varchar[], state))
) using (project, test)
order by internal.badness(state) desc, red_streak desc, last_failed_at desc, project, test_id, job_name, line;
