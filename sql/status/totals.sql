-- One row: what the lake holds, and what is left to mine.
--
-- $rules: The digest of the rules in force
select
    * exclude (mined_by),
    coalesce(list_sum([each.value for each in map_entries(mined_by) if each.key <> $rules]), 0)::bigint
        as mined_by_other_rules
from internal.lake_totals;
