-- The GPU families on each architecture, by incidents.
--
-- $since: Start of the window
-- $until: End of the window, excluded
-- $project: Only this project
select platform as gpu_arch, rank, family_id, title, incidents, failed_jobs, reports, rate
from ranked(dimension := 'gpu_arch', since := $since, until := $until, in_project := $project)
where is_gpu and not is_muted
order by gpu_arch, rank;
