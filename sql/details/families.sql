-- One row per family in $ids, and whether the lake has any report that could show it.
select *, exists (from internal.holdings where kind = 'report') as may_be_reported
from families where family_id in (select unnest($ids::varchar[]));
