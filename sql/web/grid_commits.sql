-- One row per commit of one page of a trunk branch's grid, the latest first.
-- The page begins at $commit, else before $until, else $margin commits after $near, else at the latest.
--
-- newest_code, newer_code, older_code: Where the first page and the two pages beside this one begin
with chosen_jobs as not materialized (
    from internal.placed_jobs
    where ($job is not null or $family is not null) and project = $project and internal.is_on_grid(job, $job, $family)
),

placed as materialized (
    select *, row_number() over (order by first_at desc, code) - 1 as place
    from (
        from internal.trunk_codes where $job is null and $family is null
        union all
        from internal.codes_among('chosen_jobs')
    )
    where project = $project and branch = $branch
),

bounds as (
    select coalesce(
        min(place) filter (code = $commit::varchar),
        min(place) filter (starts_with(lower(code), lower($commit::varchar))),
        if($until is null, null, count(*) filter (first_at >= $until::timestamptz)),
        greatest(min(place) filter (code = $near::varchar) - $margin, 0),
        0
    ) as start
    from placed
),

ways as (
    select
        any_value(code) filter (place = 0 and start > 0) as newest_code,
        any_value(code) filter (place = greatest(start - $limit, 0) and start > 0) as newer_code,
        any_value(code) filter (place = start + $limit) as older_code
    from placed, bounds
)

select code, commit, run_id, first_at, last_at, first_at::date + 1 as next_day, ways.*
from placed, bounds, ways
where place >= start and place < start + $limit
order by place;
