-- One row per cluster that has a failure: its $size lowest sample ids, with their titles.
-- A sample id is the failure's, after a 0 for a cause and a 1 for any other role.
-- Failures that are not grouped yet make one row with no cluster.
select
    cluster_id,
    any_value(hard_key) as hard_key,
    min_by([sample_id, failures.title], sample_id, $size) as sample
from (select *, if(role = 'cause', '0', '1') || failure_id as sample_id from stored.failures) as failures
left join stored.members using (signature_id)
group by cluster_id
order by cluster_id;
