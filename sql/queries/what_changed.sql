-- Families that were new, returned, rose, fell or were fixed in one week.
--
-- $week: The week; by default each project's last whole one
-- $project: Only this project
select week, project, trend, backend, family_id, title, failed_jobs, total_jobs, rate, baseline_rate, reports
from family_weeks
join (
    select project, coalesce($week::date, max(week) filter (not is_partial)) as week from project_weeks group by project
) using (project, week)
join (select family_id, title from families where not is_muted) using (family_id)
where is_news and ($project is null or project = $project)
order by
    project,
    list_position(['new', 'returned', 'rising', 'falling', 'fixed'], trend),
    failed_jobs desc,
    backend,
    family_id;
