-- One row: what the lake knows of the signatures in $ids, whose hard keys are $keys.
--
-- families: Each of them that is grouped, with its family
-- hard_keys: Those of the keys that any grouped signature has
-- has_splits: Whether people have split a family by job, test, time or text, so that a signature does not decide
select
    coalesce(list((signature_id, family_id)) filter (signature_id in (select unnest($ids::varchar[]))), []) as families,
    coalesce(list(distinct hard_key), []) as hard_keys,
    exists (from stored.split_failures) as has_splits
from internal.signature_families
where hard_key in (select unnest($keys::varchar[]));
