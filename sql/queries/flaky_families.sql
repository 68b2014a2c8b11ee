-- Families that go away when the same commit runs again.
--
-- $project: Only this project
select project, family_id, title, failed_jobs, retried, passed_on_retry, survived_jobs
from family_flakiness
join (select family_id, title from families where not is_muted) using (family_id)
where verdict = 'flaky' and ($project is null or project = $project)
order by passed_on_retry + survived_jobs desc, project, family_id;
