-- The jobs whose latest finished attempt on the trunk failed, with the family that best explains it.
-- Jobs that no longer run are left out.
--
-- $project: Only this project
select project, job_name, branch, created_at, commit, family_id, title, url
from (select line, url from internal.job_states where red_streak > 0 and state <> 'retired')
join internal.job_runs using (line)
left join (select family_id, title from internal.family_notes) using (family_id)
where back = 0 and ($project is null or project = $project)
order by project, job_name, branch, created_at;
