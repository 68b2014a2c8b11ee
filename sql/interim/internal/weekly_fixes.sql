-- One row per row of internal.weekly_counts: whether the family is fixed in it, or returns from a fix.
-- It is fixed once the exposed attempts since its latest hit are too many for its rate in the eight weeks up to that.
create view internal.weekly_fixes as
with totals as (
    select
        series,
        week,
        seen_at is not null as is_hit,
        max(seen_at) over so_far as last_seen,
        is_partial,
        sum(hits) over recent as recent_hits,
        -- An attempt that could hide the family says nothing on either side of the fix.
        sum(greatest(weighted - blind, hits)) over recent as recent_weighted,
        sum(trials) over recent as recent_trials,
        sum(blind) over recent as recent_blind,
        max(if(is_hit, week, null)) over so_far as hit_in,
        max(if(is_hit, week, null)) over (so_far rows between unbounded preceding and 1 preceding) as hit_before,
        clean,
        trials,
        blind
    from internal.weekly_counts
    window so_far as (partition by series order by week), recent as (so_far rows 7 preceding)
),

-- A lull is a week with a hit and the weeks without one that follow it.
lulls as (
    select
        series,
        week,
        is_hit,
        is_partial,
        hit_before,
        last_seen,
        (first(recent_hits) over lull)::bigint as active_hits,
        (first(recent_weighted) over lull)::bigint as active_weighted,
        first(recent_hits / recent_trials) over lull as active_share,
        first(recent_blind / recent_trials) over lull as active_blind,
        (sum(clean) over lull)::bigint as quiet_clean,
        sum(if(is_hit, 0, blind)) over lull / nullif(sum(if(is_hit, 0, trials)) over lull, 0) as quiet_blind
    from totals
    window lull as (partition by series, hit_in order by week rows unbounded preceding)
),

tested as (
    select
        series,
        week,
        is_hit,
        hit_before,
        last_seen,
        max(case
            when is_hit or is_partial or coalesce(active_hits, 0) < 3 or quiet_clean < 5 then null
            when internal.is_masked(-active_share, active_blind, quiet_blind) then null
            when internal.fisher(active_hits, active_weighted, 0, quiet_clean) <= 0.0025 then week
        end) over (partition by series order by week) as fixed_in
    from lulls
)

select
    series,
    week,
    hit_before,
    last_seen,
    fixed_in,
    if(fixed_in > hit_before, if(is_hit, 'returned', 'fixed'), null) as fix
from tested;
