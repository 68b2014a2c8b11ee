-- One row per line of internal.job_runs: the rows of job_health, but for what people say of their families.
--
-- results: Its last 50 results, as internal.is_flapping takes them
-- latest_runs: The runs that those are of
-- patience_s: How long it may go without running, in seconds, before that is unusual for it
-- has_stopped: Whether it has gone longer than that, while other jobs went on. Where passes are not stored, it may be green
create view internal.job_states as
with recent as (
    select
        line,
        max(place) as runs,
        arg_max(document_id, place) as document_id,
        max(created_at) as last_run_at,
        string_agg(if(failed, 'X', '.'), '' order by place) as results,
        list({document_id: document_id, created_at: created_at} order by place) as latest_runs,
        internal.usual(list(family_id order by place) filter (place = spell)) as recent_family_id,
        arg_max_null(family_id, place) as last_family_id,
        greatest(5 * 86400, 3 * median(gap), least(2 * max(gap), 14 * 86400), if(max(gap) is null, 14 * 86400, 0))
            as patience_s
    from (
        select *, nullif(epoch(created_at) - lag(epoch(created_at)) over (partition by line order by created_at), 0) as gap
        from internal.job_runs
        where back < 50
    )
    group by line
),

named as (
    select
        recent.*,
        job,
        job_key,
        project,
        workflow,
        job_name,
        shard,
        branch,
        url,
        epoch(max(last_run_at) over (partition by project, workflow, branch)) - epoch(last_run_at) > patience_s
        -- A whole workflow may be removed, or its source may only be behind.
        or epoch(max(last_run_at) over (partition by project)) - epoch(last_run_at) > greatest(patience_s, 14 * 86400)
            as has_stopped
    from recent
    join internal.placed_jobs using (document_id)
)

select
    named.* exclude (job_key, recent_family_id),
    coalesce(backend, 'unknown') as backend,
    accelerator,
    gpu_model,
    gpu_arch,
    os,
    latest.spell,
    coalesce(red_runs, 0) as red_streak,
    began_at as red_since,
    last_good_commit,
    first_bad_commit,
    coalesce(failed_runs, 0) as failed_runs,
    if(red_streak > 0, family_id, recent_family_id) as family_id,
    internal.health_of(has_stopped, red_streak, internal.is_flapping(results), is_sure) as state
from named
left join (select * exclude (project) from internal.red_spells where ended_at is null) as latest using (line)
left join (select line, sum(red_runs)::bigint as failed_runs from internal.red_spells group by line) using (line)
left join internal.job_platforms using (job_key);
