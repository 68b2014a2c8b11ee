-- One row per failure that rankings and trends count. Unexplained failures are coverage, not causes.
-- A lane is the attempts that share a project, job name and runner labels; a report has none.
create view internal.causes as
select *, if(kind = 'ci_job', coalesce(job_key, project), null) as lane
from internal.placed_failures
-- One condition, because DuckDB takes each to leave a fifth of the rows, and would then join the wrong way round.
where if(category = 'unexplained' or family_id is null, false, internal.is_incident(role, kind, conclusion));
