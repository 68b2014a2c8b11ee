-- The rows of internal.attempts for a table of internal.placed_jobs.
create macro internal.attempts_among(jobs) as table
-- Most attempts pass and have no log, and so need no join.
select *, false as failed, true as is_accounted_for, true as is_bare_pass
from query_table(jobs)
where conclusion = 'success' and text_id is null
union all by name
select *, false as is_bare_pass from internal.diagnosed(jobs);
