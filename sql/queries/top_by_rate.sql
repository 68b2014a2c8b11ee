-- The families that fail the largest share of the jobs that could hit them, the surest first.
--
-- $since: Start of the window
-- $until: End of the window, excluded
-- $project: Only this project
select platform as backend, family_id, title, failed_jobs, total_jobs, rate, rate_low, rate_high
from ranked(since := $since, until := $until, in_project := $project)
where rate > 0 and not is_muted
order by rate_low desc, backend, family_id;
