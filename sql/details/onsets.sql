-- One row per family in $ids, job and trunk branch: where it began. First its latest episode, and there
-- those with a last good commit.
select * rename (family_id as for_family)
from family_onsets
join (
    select family_id, min(created_at) as first_on_trunk from internal.hits
    where is_trunk and family_id in (select unnest($ids::varchar[]))
    group by family_id
) using (family_id)
order by not is_current, last_good_at is null, onset_at, failed_jobs desc, project, job_name, workflow, shard, branch;
