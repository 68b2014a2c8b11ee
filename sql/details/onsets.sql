-- One row per job and trunk branch of a family: where it began. Those with a last good commit come first.
select * exclude (family_id)
from family_onsets
where family_id = $family
order by last_good_at is null, onset_at, failed_jobs desc, project, job_name, workflow, shard, branch;
