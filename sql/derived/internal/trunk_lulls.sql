-- One row per project and family that has failed on the trunk: whether it is fixed, when it last returned from a fix,
-- and what has run since it was last seen there.
create view internal.trunk_lulls as
with lulls as (
    select
        project,
        family_id,
        series,
        sum(failed_jobs) as hits,
        max(week) filter (seen_at is not null) as hit_in,
        arg_max_null(fix, week) is not distinct from 'fixed' as is_fixed,
        max(week) filter (fix = 'returned') as returned_in,
        sum(attempts) filter (is_later) as later_attempts,
        sum(total_jobs) filter (is_later) as later_exposed,
        sum(blind) filter (is_later) as later_blind,
        sum(clean_jobs) filter (is_later) as later_clean
    from (
        select *, week > max(week) filter (seen_at is not null) over (partition by series) as is_later
        from internal.weekly_counts
    )
    join internal.weekly_fixes using (series, week)
    group by project, family_id, series
    having sum(failed_jobs) > 0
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
    arg_max(coalesce(later_blind, 0), (hit_in, hits, series))::bigint as later_blind,
    arg_max(coalesce(later_clean, 0), (hit_in, hits, series))::bigint as later_clean
from lulls
group by project, family_id;
