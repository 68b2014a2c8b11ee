-- One row: the trunk jobs that their project's latest day left red, and those of them in which no cause was found.
select count(*) as red_jobs, count(*) filter (last_family_id is null) as unexplained_jobs
from (from internal.job_states qualify epoch(max(last_run_at) over (partition by project)) - epoch(last_run_at) < 86400)
where red_streak > 0;
