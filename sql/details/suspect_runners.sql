-- One row per family in $ids and runner that has it far more than its peers.
select * rename (family_id as for_family) from suspect_runners
where family_id in (select unnest($ids::varchar[]))
order by p_value, runner;
