-- One row per family in $ids, project, backend and week.
select * rename (family_id as for_family) from family_weeks
where family_id in (select unnest($ids::varchar[]))
order by project, backend, week;
