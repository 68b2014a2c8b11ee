-- One row per family: when it was first seen, when the history began that showed it, and whether it is specific to
-- one platform. scope is as in the view ranking.
create macro internal.scopes(dimension, in_project) as table
with spans as materialized (
    select
        family_id,
        min(first_seen) as first_seen,
        max(last_seen) as last_seen,
        min((first_seen, project, if(in_jobs, 'ci_job', 'report'))) as origin,
        bool_or(is_gpu_error) as is_gpu_error,
        list(distinct platform) filter (platform <> 'unknown' and is_sure) as platforms,
        list(distinct project) filter (in_jobs) as projects,
        (sum(hits) filter (platform <> 'unknown' and in_jobs))::bigint as hits
    from (select *, internal.platform_of(dimension, backend, gpu_arch, gpu_model, os, project) as platform
        from internal.family_platforms)
    where internal.is_within(null, project, null, null, in_project)
    group by family_id
),

comparisons as (
    select
        family_id,
        greatest(hits, sum(attempts) filter (platform = platforms[1])) as attempts_here,
        coalesce(sum(attempts) filter (
            platform not in (platforms[1], 'unknown')
            and not (is_gpu_error and is_cpu)
            and coalesce(first_at <= last_seen + interval 7 days and last_at >= first_seen - interval 7 days, true)
        ), 0) as attempts_elsewhere
    from (select *, unnest(projects) as project from spans where len(platforms) = 1 and hits > 0)
    join (
        select
            project,
            internal.platform_of(dimension, backend, gpu_arch, gpu_model, os, project) as platform,
            backend = 'cpu' as is_cpu,
            sum(attempts) as attempts,
            min(first_at) as first_at,
            max(last_at) as last_at
        from internal.job_totals
        group by all
    ) using (project)
    group by family_id, hits
),

tested as (
    select
        family_id,
        coalesce(sum(attempts) filter (
            internal.platform_of(dimension, backend, gpu_arch, gpu_model, os, project) not in (platforms[1], 'unknown')
            and not (is_gpu_error and backend = 'cpu')
        ), 0) as tested_elsewhere
    from spans
    join internal.test_hosts using (family_id)
    group by family_id
)

select
    family_id,
    first_seen as first_ever,
    begins_at,
    case
        when len(platforms) > 1 then 'several'
        when dimension = 'project' or attempts_here is null then null
        when attempts_elsewhere = 0 then 'never_ran_elsewhere'
        when tested_elsewhere = 0 then 'not_tested_elsewhere'
        when internal.fisher(hits, attempts_here, 0, least(attempts_elsewhere, tested_elsewhere)) <= 0.01 then 'specific'
        else 'too_few'
    end as scope
from spans
left join internal.histories on histories.project = origin[2] and kind = origin[3]
left join comparisons using (family_id)
left join tested using (family_id);
