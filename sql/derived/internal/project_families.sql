-- One row per project and family that has a failure there, in any role.
create view internal.project_families as
select
    project,
    family_id,
    count(distinct if(internal.is_incident(role, kind, conclusion), hash(thread_id), null)) as incidents,
    max(created_at) as last_seen
from internal.placed_failures
where family_id is not null
group by all;
