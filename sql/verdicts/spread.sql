-- One row per given family: the most jobs and tests that it failed on one commit, of the trunk if it failed there.
with by_code as (
    select
        family_id,
        pull_request is null and not internal.is_proposal(event, branch)
            and (branch is null or internal.branch_name(branch) is not distinct from $trunk) as is_trunk,
        count(distinct (job_key, test_id)) as places
    from internal.placed_failures
    where project = $project and created_at >= $since and created_at < $started_at and kind = 'ci_job'
        and role in ('cause', 'survived') and family_id in (select unnest($families::varchar[]))
        and not list_contains($commits::varchar[], coalesce(commit, ''))
    group by family_id, is_trunk, coalesce(commit, run_id, document_id)
)

select family_id, coalesce(max(places) filter (is_trunk), max(places)) as places from by_code group by family_id;
