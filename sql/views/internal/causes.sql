-- One row per failure that rankings and trends count. Unexplained failures are coverage, not causes.
-- job is as in internal.attempts; a report has none.
create view internal.causes as
select placed_failures.*, if(kind = 'ci_job', internal.job_of(lasting_key, job_key, project), null) as job
from internal.placed_failures
left join internal.renamed_jobs using (job_key)
-- One condition, because DuckDB takes each to leave a fifth of the rows, and would then join the wrong way round.
where if(category = 'unexplained' or family_id is null, false, internal.is_incident(role, kind, conclusion));
