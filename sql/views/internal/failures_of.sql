-- The rows of internal.placed_failures in some families. Naming their signatures first lets DuckDB skip the others.
create macro internal.failures_of(family_ids) as table
from internal.placed_failures
where family_id in (select unnest(family_ids::varchar[]))
    and signature_id in (
        select signature_id
        from (
            select signature_id, family_id from internal.signature_families
            union all
            select signature_id, family_id from stored.split_failures
        )
        where family_id in (select unnest(family_ids::varchar[]))
    );
