-- One row per project and kind of document: when the history begins that could show a family.
-- Failed jobs from before the first log show nothing, so where there are such it begins with that log.
-- documents has project, kind, conclusion, text_bytes and created_at.
create macro internal.histories(documents) as table
select project, kind, if(first_blind_at < first_text_at, first_text_at, first_at) as begins_at
from (
    select
        project,
        kind,
        min(created_at) as first_at,
        min(created_at) filter (text_bytes > 0) as first_text_at,
        min(created_at) filter (text_bytes = 0 and conclusion in ('failure', 'timed_out')) as first_blind_at
    from query_table(documents)
    group by project, kind
);
