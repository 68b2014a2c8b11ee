-- One row per family in $ids: what people have noted about it.
select * exclude (title) rename (family_id as for_family) from internal.family_notes
where family_id in (select unnest($ids::varchar[]));
