-- A family week by week on the trunk, with its rate and trend.
--
-- $family: The family's id, or the start of it; by default every family
select family_id, project, backend, week, is_partial, failed_jobs, total_jobs, rate, rate_low, rate_high, reports, trend
from family_weeks
where $family is null or family_id = $family
order by family_id, project, backend, week;
