-- One row per project and family seen in a job, on any branch: whether running the same commit again helps.
--
-- failed_jobs: Attempts that failed with the family as a cause
-- retried: Job and commit pairs that failed with it, and then passed or failed with it again
-- passed_on_retry: Those that then passed
-- survived_jobs: Attempts that hit it and went on, as when a test passes on a rerun within the job
-- longest_streak: The most trunk commits in a row that one job failed with it
-- verdict: flaky if a quarter of retried passed; broken if fewer did, or if it fails commit after commit; else unknown
create view family_flakiness as
with hits as (
    select
        project,
        family_id,
        job_name,
        commit,
        backend,
        count(distinct document_id) as failed_jobs,
        min(created_at) as first_at,
        list(distinct job_key) as job_keys
    from internal.causes
    where kind = 'ci_job'
    group by all
),

passes as (
    select project, job_name, commit, job_key, coalesce(backend, 'unknown') as backend, max(created_at) as last_at
    from internal.attempts
    left join internal.job_platforms using (job_key)
    where not failed
    group by all
),

retries as (
    select
        project,
        family_id,
        failed_jobs,
        commit is not null and failed_jobs > 1 as failed_again,
        exists (
            from passes
            where passes.project = hits.project
                and passes.commit = hits.commit
                and passes.job_name = hits.job_name
                -- The same name on other hardware is another job.
                and (list_contains(hits.job_keys, passes.job_key) or passes.backend in (hits.backend, 'unknown'))
                -- Some services give all of a run's attempts one time.
                and coalesce(passes.last_at >= hits.first_at, true)
        ) as passed
    from hits
),

totals as (
    select
        project,
        family_id,
        sum(failed_jobs)::bigint as failed_jobs,
        count(*) filter (passed or failed_again) as retried,
        count(*) filter (passed) as passed_on_retry
    from retries
    group by all
),

streaks as (
    select project, family_id, max(commits) as longest_streak, sum(commits) filter (commits >= 3) / sum(commits) as in_streaks
    from (
        select project, family_id, line, streak, count(*) as commits
        from (
            select *, place - row_number() over (partition by line, family_id order by place) as streak
            from internal.commits
            join internal.bad_commits using (line, tested)
        )
        group by all
    )
    group by all
),

survivals as (
    select project, family_id, count(distinct document_id) as survived_jobs
    from internal.placed_failures
    where role = 'survived' and kind = 'ci_job' and family_id is not null
    group by all
)

select
    project,
    family_id,
    coalesce(failed_jobs, 0) as failed_jobs,
    coalesce(retried, 0) as retried,
    coalesce(passed_on_retry, 0) as passed_on_retry,
    coalesce(survived_jobs, 0) as survived_jobs,
    coalesce(longest_streak, 0) as longest_streak,
    case
        when totals.retried > 0 then if(4 * totals.passed_on_retry >= totals.retried, 'flaky', 'broken')
        when survivals.survived_jobs > 0 then 'flaky'
        when in_streaks >= 0.8 then 'broken'
        else 'unknown'
    end as verdict
from totals
left join streaks using (project, family_id)
full join survivals using (project, family_id);
