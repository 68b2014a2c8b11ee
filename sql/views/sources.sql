-- One row per source: how fresh and how complete it is.
--
-- projects: Projects that its pulls covered
-- last_pulled_at: When its latest pull began (UTC)
-- outcome: How its latest pull ended: done, paused, failed, or running (also if it was killed)
-- error: Why its latest pull stopped early
-- last_success_at: When its latest complete pull ended (UTC)
-- cursor: All from the start of its history up to here is stored (UTC); null for files, which are always read whole
-- stored_through: The latest time up to which a pull has stored all that changed (UTC)
-- documents: Documents that it has in the lake
-- newest_document_at: The date of the newest of them (UTC)
-- gaps: What its latest pull skipped, cut or could not read, counted by kind
create view sources as
with latest as (
    from stored.pulls
    where purpose <> 'request'
    qualify row_number() over (partition by source order by started_at desc, pull_id) = 1
),

history as (
    select
        source,
        list_sort(list_distinct(flatten(list(projects)))) as projects,
        max(finished_at) filter (outcome = 'done' and purpose <> 'request') as last_success_at,
        max(stored_through) as stored_through
    from stored.pulls
    group by source
),

cursors as (
    select cursor_key, min(greatest(since, history_start)) as cursor
    from internal.unpulled
    join (
        select cursor_key, arg_max(history_start, started_at) as history_start
        from stored.pulls
        where moves_cursor
        group by cursor_key
    ) using (cursor_key)
    where until is null or until > history_start
    group by cursor_key
),

held as (
    select source, sum(documents)::bigint as documents, max(newest_at) as newest_document_at
    from internal.holdings
    group by source
)

select
    source,
    source_type,
    history.projects,
    started_at as last_pulled_at,
    outcome,
    error,
    last_success_at,
    cursor,
    history.stored_through,
    coalesce(documents, 0) as documents,
    newest_document_at,
    coalesce(gaps, '{}')::json::map(varchar, bigint) as gaps
from latest
join history using (source)
left join cursors using (cursor_key)
full join held using (source);
