-- What names an attempt's column of the grid. Where a job names no commit, its run stands for one, else its day.
create macro internal.grid_code(sha, run_id, created_at) as coalesce(sha, run_id, created_at::date::varchar);
