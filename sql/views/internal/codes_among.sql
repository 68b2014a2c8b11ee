-- One row per trunk branch and commit that these rows of internal.placed_jobs tested: a column of the grid.
-- '' stands for no branch.
create macro internal.codes_among(jobs) as table
select
    project,
    coalesce(branch, '') as branch,
    internal.grid_code(commit, run_id, created_at) as code,
    min(commit) as commit,
    min(run_id) as run_id,
    min(created_at) as first_at,
    max(created_at) as last_at
from query_table(jobs)
where is_trunk and created_at is not null
group by all;
