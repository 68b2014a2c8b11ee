-- One row per former id of a family in $ids.
select family_id as for_family, old_family_id from family_aliases
where family_id in (select unnest($ids::varchar[]))
order by old_family_id;
