-- One row per project, job name and shard, with the time up to which the lake knows that project's trunk.
with names as (from internal.job_names where $project is null or project = $project),

pulled as (
    select source, max(stored_through) as stored_through, bool_or(moves_cursor) as has_cursor
    from stored.pulls
    group by source
),

-- A single run that was pulled ahead of the cursor says nothing about the trunk before it.
known as (
    select
        project,
        max(coalesce(if(has_cursor, stored_through, null), greatest(newest_at, stored_through))) as known_through
    from names
    left join pulled using (source)
    group by project
)

select distinct project, job_name, lasting_name, shard, known_through
from names join known using (project)
order by all;
