-- One row per family in $ids and project: whether it is flaky there.
select * rename (family_id as for_family) from family_flakiness
where family_id in (select unnest($ids::varchar[]))
order by failed_jobs desc, project;
