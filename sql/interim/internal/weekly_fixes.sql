-- One row per row of internal.weekly_counts: whether the family is fixed in it, or returns from a fix.
-- It is fixed once the exposed attempts since its latest hit are too many for its rate in the eight weeks up to that.
--
-- hit_in: The latest week in which it was seen; each later_ counts the attempts of the weeks since
-- lacks: Why those weeks do not show that it has stopped, as the reason in family_states; null if they do
create view internal.weekly_fixes as
with totals as (
    select
        series,
        week,
        seen_at is not null as is_hit,
        max(seen_at) over so_far as last_seen,
        is_partial,
        has_rates,
        (sum(failed_jobs) over so_far)::bigint as failed_so_far,
        sum(hits) over recent as recent_hits,
        -- An attempt that could hide the family says nothing on either side of the fix.
        sum(greatest(weighted - blind, hits)) over recent as recent_weighted,
        sum(trials) over recent as recent_trials,
        sum(blind) over recent as recent_blind,
        max(if(is_hit, week, null)) over so_far as hit_in,
        max(if(is_hit, week, null)) over (so_far rows between unbounded preceding and 1 preceding) as hit_before,
        clean,
        is_watched,
        clean_jobs,
        if(is_hit, 0, attempts) as attempts_without,
        if(is_hit, 0, total_jobs) as exposed_without,
        if(is_hit, 0, blind) as blind_without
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
        has_rates,
        failed_so_far,
        hit_in,
        hit_before,
        last_seen,
        (first(recent_hits) over lull)::bigint as active_hits,
        (first(recent_weighted) over lull)::bigint as active_weighted,
        first(recent_hits / recent_trials) over lull as active_share,
        first(recent_blind / recent_trials) over lull as active_blind,
        (sum(clean) over lull)::bigint as quiet_clean,
        bool_or(is_watched) over lull as was_watched,
        (sum(attempts_without) over lull)::bigint as later_attempts,
        (sum(exposed_without) over lull)::bigint as later_exposed,
        (sum(blind_without) over lull)::bigint as later_blind,
        (sum(clean_jobs) over lull)::bigint as later_clean
    from totals
    window lull as (partition by series, hit_in order by week rows unbounded preceding)
),

weighed as (
    select
        *,
        case
            when later_attempts = 0 then if(has_rates, 'not_run', 'no_passes')
            when active_hits >= 3 and internal.is_masked(-active_share, active_blind, later_blind / nullif(later_exposed, 0))
                then 'not_accounted_for'
            when was_watched then null
            when later_blind > 0 and 2 * later_blind >= later_attempts - later_clean then 'not_accounted_for'
            when later_attempts - later_exposed >= later_exposed - later_clean - later_blind then 'not_exposed'
            else 'reach_unknown'
        end as lacks
    from lulls
),

tested as (
    select
        *,
        max(case
            when lacks is not null or is_partial or coalesce(active_hits, 0) < 3 or quiet_clean < 5 then null
            when internal.fisher(active_hits, active_weighted, 0, quiet_clean) <= 0.0025 then week
        end) over (partition by series order by week) as fixed_in
    from weighed
)

select
    series,
    week,
    failed_so_far,
    hit_in,
    hit_before,
    last_seen,
    later_blind,
    later_clean,
    lacks,
    fixed_in,
    if(fixed_in > hit_before, if(is_hit, 'returned', 'fixed'), null) as fix
from tested;
