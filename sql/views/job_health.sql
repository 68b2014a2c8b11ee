-- One row per job and trunk branch: how it stands after its finished runs there, whether or not a log says why.
-- A job keeps its row when a hash or version in its name keeps changing.
--
-- job_name: The name of its latest run
-- state: broken (red three times in a row or more), flaky (it keeps changing between red and green), failing (red once or twice), passing, retired (its workflow goes on without it), or unknown (red, where passes are not stored)
-- results: Its last 50 results, the oldest first: X for red and a dot for green
-- red_streak: Failed runs since its last pass
-- red_since: When the first of those ran (UTC)
-- last_good_commit: For a red job, the commit of its last pass
-- first_bad_commit: For a red job, the commit of the first failure after that
-- runs: Its finished runs, over all time. Attempts side by side on several machines are one run
-- failed_runs: Those that failed or timed out
-- last_run_at: When it last ran (UTC)
-- family_id: Its usual cause: that of its red streak, else the one that most often turned it red lately; null if most have none
-- title: That family's title
-- owner: That family's owner, else the one whom an [[owners]] rule gives the job
-- is_muted: Whether that family is muted
-- url: Its latest run
create view job_health as
select
    project,
    workflow,
    job_name,
    shard,
    branch,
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
    last_run_at,
    family_id,
    title,
    owner,
    is_muted,
    url
from internal.noted_jobs;
