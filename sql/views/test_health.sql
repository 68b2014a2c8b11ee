-- One row per job, trunk branch and test that has failed there: how the test stands after its known results.
-- Where a log or report lists the tests that ran, that list decides. A green job with no such list passed every test.
--
-- job_name: The name of the job's latest run
-- state: As in job_health. A test is retired when its job goes on without a result for it
-- results: Its result in each of the job's last 50 runs, the oldest first: a dot passed, X failed, v failed because of an earlier failure, r passed on a rerun, and - has no result
-- red_streak: Failed runs since its last pass
-- red_since: When the first of those ran (UTC)
-- last_good_commit: For a red test, the commit of its last pass
-- first_bad_commit: For a red test, the commit of the first failure after that
-- runs: Attempts of the job with a known result for it, over all time
-- failed_runs: Those in which it failed
-- retried_runs: Those in which it failed, and then passed on a rerun
-- last_failed_at: When it last failed (UTC)
-- last_run_at: When it last had a result (UTC)
-- family_id: Its usual cause: that of its red streak, else of its latest failures; null if most have none
-- title: That family's title
-- owner: That family's owner, else the one whom an [[owners]] rule gives the test or its job
-- is_muted: Whether that family is muted
create view test_health as
select
    project,
    workflow,
    job_name,
    shard,
    branch,
    test_id,
    backend,
    gpu_model,
    gpu_arch,
    state,
    results,
    red_streak,
    red_since,
    last_good_commit,
    first_bad_commit,
    runs,
    failed_runs,
    retried_runs,
    last_failed_at,
    last_run_at,
    family_id,
    title,
    owner,
    is_muted
from internal.noted_tests
where failed_runs + retried_runs > 0;
