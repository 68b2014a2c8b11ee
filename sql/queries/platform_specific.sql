-- Families seen on one backend only, and whether that means anything: scope tells if they had a chance elsewhere.
--
-- $project: Only this project
select platform as backend, scope, family_id, title, failed_jobs, total_jobs
from ranked(in_project := $project)
where scope <> 'several' and platform <> 'unknown' and not is_muted
order by list_position(['specific', 'never_ran_elsewhere', 'not_tested_elsewhere', 'too_few'], scope), failed_jobs desc, family_id;
