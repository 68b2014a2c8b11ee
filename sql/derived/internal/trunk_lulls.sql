-- One row per project and family that is away from the trunk, or has just come back to it: whether it was fixed, and
-- what has run since it was last seen there.
create view internal.trunk_lulls as
with wanted as materialized (
    select series, max(week) filter (week <= internal.week_of(earlier_on_trunk)) - 49 as from_week
    from internal.weekly_hits
    join internal.family_spans using (project, family_id)
    where earlier_on_trunk is not null
        and (not is_recent or internal.week_of(back_on_trunk) > internal.week_of(earlier_on_trunk) + 7)
    group by series
    -- Of a family that is back, only a series that could have been fixed matters.
    having from_week is not null and (not bool_or(is_recent) or sum(failed_jobs) >= 3)
),

series_hits as (
    select series, sum(failed_jobs) as hits, max(week) filter (failed_jobs > 0) as hit_in
    from internal.weekly_hits
    semi join wanted using (series)
    group by series
),

lulls as (
    select
        project,
        family_id,
        series,
        series_hits.hits,
        hit_in,
        arg_max_null(fix, week) is not distinct from 'fixed' as is_fixed,
        max(week) filter (fix = 'returned') as returned_in,
        sum(attempts) filter (week > hit_in) as later_attempts,
        sum(total_jobs) filter (week > hit_in) as later_exposed,
        sum(clean_jobs) filter (week > hit_in) as later_clean
    from internal.weekly_counts
    join wanted using (series)
    join series_hits using (series)
    join internal.weekly_fixes using (series, week)
    where series_hits.hits > 0 and week >= from_week
    group by project, family_id, series, series_hits.hits, hit_in
)

select
    project,
    family_id,
    max(hits)::bigint as hits,
    -- A backend with a stray hit or two does not hold up a fix, unless they came later.
    bool_and(is_fixed or hits < 3) and max(hit_in) = max(hit_in) filter (is_fixed) as is_fixed,
    max(returned_in) as returned_in,
    arg_max(coalesce(later_attempts, 0), (hit_in, hits, series))::bigint as later_attempts,
    arg_max(coalesce(later_exposed, 0), (hit_in, hits, series))::bigint as later_exposed,
    arg_max(coalesce(later_clean, 0), (hit_in, hits, series))::bigint as later_clean
from lulls
group by project, family_id;
