-- The stored causes of the jobs and reports that pass the filters. The queue's totals and the list of red jobs count these.
-- With a test, a platform or families, one cause of a document must meet them all.
--
-- shown: Each family's id and platform, joined by a space; null for all
-- with_unexplained: Whether jobs that no family explains pass too, unless they are known to be CPU work
create macro internal.selected_failures(
    since, until, in_project, on_branch, at_commit, in_run, in_job, in_test, on_runner,
    dimension, on_platform, shown, with_unexplained
) as table
with meeting as (
    select document_id
    from (
        select *, internal.platform_of(dimension, backend, gpu_arch, gpu_model, os, project) as platform
        from internal.placed_failures
    )
    where (in_test is not null or on_platform is not null or shown is not null)
        and internal.is_incident(role, kind, conclusion)
        and internal.is_within(created_at, project, since, until, in_project)
        and internal.is_test(test_id, in_test)
        and (on_platform is null or platform = on_platform::varchar)
        and (shown is null or if(
            category = 'unexplained',
            with_unexplained and backend <> 'cpu',
            family_id || ' ' || platform in (select unnest(shown::varchar[]))
        ))
)

from stored.failures
where internal.is_incident(role, kind, conclusion)
    and internal.is_within(created_at, project, since, until, in_project)
    and internal.is_selected(branch, commit, run_id, on_branch, at_commit, in_run)
    and internal.is_job(job_key, in_job)
    and (on_runner is null or lower(runner) = lower(on_runner::varchar))
    and (in_test is null and on_platform is null and shown is null or document_id in (from meeting));
