-- One row per job of the grid and family that caused it to fail, with a mark for each commit where it did.
with marks as (
    select
        job::varchar as job,
        family_id,
        list_position($codes::varchar[], internal.grid_code(commit, run_id, created_at)) - 1 as place,
        arg_max(document_id, (created_at, document_id)) as document_id,
        bool_or(is_primary) as is_primary
    from internal.causes
    where project = $project and coalesce(branch, '') = $branch and created_at between $since and $through
        and pull_request is null and internal.is_trunk(project, event, branch)
        and job in (select unnest($jobs::varchar[])::ubigint)
    group by all
)

select job, family_id, title, list({place: place, document_id: document_id, is_primary: is_primary}) as marks
from marks
join (select family_id, title from internal.family_notes) using (family_id)
where place is not null
group by all;
