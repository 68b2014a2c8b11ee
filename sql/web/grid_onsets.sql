-- One row per family and job where the family began, after a good run, on one of the grid's commits.
-- A family that failed only once there marks no break, unless it is the one that the grid is about.
select family_onsets.*, title, list_position($codes::varchar[], first_bad_commit) - 1 as place
from family_onsets
join (select family_id, title from internal.family_notes) using (family_id)
where project = $project and coalesce(branch, '') = $branch and last_good_at is not null and place is not null
    and if($family is null, failed_jobs > 1, family_id = $family::varchar)
order by place, failed_jobs desc, family_id, workflow, job_name, shard;
