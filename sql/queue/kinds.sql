-- One row per platform and error code, or category, over the families given. An incident counts once in a row.
--
-- $kind: error_code or category
-- $shown: Each family's id and platform, joined by a space
with found as materialized (
    select
        internal.platform_of($dimension, backend, gpu_arch, gpu_model, os, project) as platform,
        if($kind = 'category', category, error_code) as name,
        family_id,
        thread_id,
        kind,
        project,
        created_at,
        duration_s
    from internal.causes
    where internal.is_within(created_at, project, $since, $until, $project)
        and internal.is_selected(branch, commit, run_id, $branch, $commit, $run)
        and internal.is_job(job_key, $job)
        and internal.is_test(test_id, $test)
        and name is not null
        and family_id || ' ' || internal.platform_of($dimension, backend, gpu_arch, gpu_model, os, project)
            in (select unnest($shown::varchar[]))
),

totals as (
    select
        platform,
        name,
        count(*) as incidents,
        count(*) filter (kind = 'ci_job') as failed_jobs,
        count(*) filter (kind = 'report') as reports,
        count(distinct project) as projects,
        round(sum(duration_s) / 3600, 6) as hours_lost,
        max(created_at) as last_seen
    from (
        select platform, name, kind, min(project) as project, max(duration_s) as duration_s,
            max(created_at) as created_at
        from found
        group by platform, name, kind, thread_id
    )
    group by all
),

their_families as (
    select platform, name, list(family_id order by incidents desc, family_id) as family_ids
    from (select platform, name, family_id, count(distinct thread_id) as incidents from found group by all)
    group by all
)

select
    platform,
    row_number() over (
        partition by platform order by if($measure = 'hours', hours_lost, null) desc nulls last, incidents desc, name
    ) as rank,
    * exclude (platform, family_ids),
    len(family_ids) as families,
    family_ids
from totals
join their_families using (platform, name)
order by platform, rank;
