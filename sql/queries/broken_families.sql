-- Families that come back when the same commit runs again, or that fail commit after commit.
--
-- $project: Only this project
select project, family_id, title, failed_jobs, retried, passed_on_retry, longest_streak
from family_flakiness
join (select family_id, title from families where not is_muted) using (family_id)
where verdict = 'broken' and ($project is null or project = $project)
order by failed_jobs desc, project, family_id;
