-- One row: the jobs and reports within the filters, and how many of them are explained.
-- A job is unexplained, status-only or unaccounted for, but never two of those.
-- Only mined jobs can be chosen by a test, a platform or families.
with chosen as materialized (
    select document_id, thread_id, signature_id, kind, is_primary, category, confidence
    from internal.selected_failures(
        $since, $until, $project, $branch, $commit, $run, $job, $test, $runner,
        $dimension, $platform, $shown, $with_unexplained
    )
)

select
    finished_jobs,
    if($test is null and $platform is null and $shown is null, failed_jobs, mined_jobs) as failed_jobs,
    * exclude (finished_jobs, failed_jobs)
from (
    select
        coalesce(sum(attempts), 0)::bigint as finished_jobs,
        coalesce(sum(attempts) filter (is_picked), 0)::bigint as jobs_not_in_rates,
        coalesce(sum(attempts) filter (failed), 0)::bigint as failed_jobs
    from internal.selected_attempts($since, $until, $project, $branch, $commit, $run, $job)
), (
    select
        count(*) filter (is_primary and kind = 'ci_job') as mined_jobs,
        count(*) filter (is_primary and category = 'unexplained') as unexplained_jobs,
        count(*) filter (is_primary and kind = 'ci_job' and category <> 'unexplained' and confidence = 'status_only')
            as status_only_jobs,
        count(distinct if(kind = 'report', thread_id, null)) as reports,
        count(*) filter (signature_id not in (select signature_id from stored.members)) as ungrouped_failures
    from chosen
), (
    select count(*) as unaccounted_jobs
    from (
        select document_id from chosen
        where is_primary and kind = 'ci_job' and category <> 'unexplained' and confidence is distinct from 'status_only'
    )
    semi join internal.unaccounted_jobs using (document_id)
);
