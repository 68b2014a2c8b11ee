-- One row per run of internal.trunk_attempts that ran beside an earlier one of its line and commit, under another run id
-- or none. They count as one run, the leading one. Only commits with a failure are searched: no other result changes.
create view internal.twin_runs as
with runs as (
    select line, code, run, min(ci_run) as ci_run, min(attempt) as attempt, min(created_at) as began_at, max(duration_s) as duration_s
    from internal.trunk_attempts
    semi join (select line, code from internal.trunk_attempts where failed) using (line, code)
    group by line, code, run
),

leaders as (
    select
        *,
        lag(run) over in_order is null or internal.is_retry(
            lag(ci_run) over in_order, lag(attempt) over in_order, lag(began_at) over in_order, lag(duration_s) over in_order,
            ci_run, attempt, began_at
        ) as is_leading
    from runs
    window in_order as (partition by line, code order by began_at, attempt, run)
)

select run, last_value(if(is_leading, run, null) ignore nulls) over (partition by line, code order by began_at, attempt, run)
    as leading_run
from leaders
qualify not is_leading;
