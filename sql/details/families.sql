-- One row per family in $ids.
from families where family_id in (select unnest($ids::varchar[]));
