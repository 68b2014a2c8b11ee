-- One row per document with text in a window, newest first. With no start, the window is the last days of the data.
--
-- has_older: Whether there is text from before the window
with held as not materialized (
    from stored.documents where text_id is not null and internal.is_within(created_at, project, null, $until, $project)
),

bounds as (
    select
        coalesce($since::timestamptz, max(created_at) - to_days($days)) as window_start,
        coalesce(min(created_at) < window_start, false) as has_older
    from held
)

select
    document_id, external_id, project, workflow, job_name, shard, title, url, created_at, text_id,
    coalesce(text_dropped, false) as text_dropped, window_start, has_older
from held
cross join bounds
where coalesce(created_at >= window_start, $since is null)
order by created_at desc nulls last, document_id;
