-- One row per family and backend: its trend in the week. Where projects disagree, the one with the most incidents speaks.
select family_id, backend, arg_max(trend, (failed_jobs + reports, project)) as trend
from family_weeks
where week = $week
group by all;
