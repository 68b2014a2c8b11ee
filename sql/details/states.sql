-- One row per family in $ids and project: its state there, the latest first.
select * rename (family_id as for_family) from family_states
where family_id in (select unnest($ids::varchar[]))
order by last_seen desc nulls last, project;
