-- Families that began when a job's driver or toolkit changed.
--
-- $project: Only this project
select onset_at, family_id, title, project, job_name, driver_before, driver_after, toolkit_before, toolkit_after
from family_onsets
join (select family_id, title from families where not is_muted) using (family_id)
where (driver_before <> driver_after or toolkit_before <> toolkit_after) and ($project is null or project = $project)
order by onset_at desc, family_id, project, job_name;
