-- One row per mined red job within the filters, the latest first, with the failure that best explains it.
--
-- $only: all, unexplained, status_only or unaccounted
with page as materialized (
    select failure_id, created_at
    from internal.selected_failures(
        $since, $until, $project, $branch, $commit, $run, $job, $test, $runner,
        $dimension, $platform, $shown, $with_unexplained
    )
    where is_primary and kind = 'ci_job'
        and case $only
            when 'unexplained' then category = 'unexplained'
            when 'status_only' then category <> 'unexplained' and confidence = 'status_only'
            when 'unaccounted' then category <> 'unexplained' and confidence is distinct from 'status_only'
                and document_id in (select document_id from internal.unaccounted_jobs)
            else true
        end
    order by created_at desc nulls last, failure_id
    limit $limit offset $offset
)

select
    document_id, created_at, project, job_name, workflow, shard, external_id, branch, commit, pull_request, runner, backend,
    accelerator, if(category = 'unexplained', null, family_id) as family_id, title, category, confidence, message,
    if(confidence = 'status_only', null, unaccounted) as unaccounted
from internal.placed_failures
left join (select family_id, title from internal.family_notes) using (family_id)
left join internal.unaccounted_jobs using (document_id)
where internal.is_within(created_at, project, $since, $until, null) and failure_id in (select failure_id from page)
order by created_at desc nulls last, failure_id;
