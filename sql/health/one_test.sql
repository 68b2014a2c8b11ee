-- One row per job that has a result for the test $id, the worst first.
from internal.noted_tests
where test = internal.test_key($id::varchar) and internal.is_within(null, project, null, null, $project)
order by internal.badness(state) desc, red_streak desc, last_failed_at desc, project, job_name, line;
