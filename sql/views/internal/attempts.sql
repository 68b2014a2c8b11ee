-- One row per finished job attempt: one that passed, failed or timed out. A lane is as in internal.causes.
create view internal.attempts as
select *, coalesce(job_key, project) as lane, conclusion <> 'success' as failed
from internal.concluded
where internal.is_finished(kind, conclusion);
