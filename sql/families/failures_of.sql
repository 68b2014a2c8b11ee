-- One row per failure of these families.
--
-- $most: How many to take of each signature; null for all
select failure_id
from internal.placed_failures
where family_id in (select unnest($families::varchar[]))
qualify coalesce(row_number() over (partition by signature_id order by failure_id) <= $most::bigint, true);
