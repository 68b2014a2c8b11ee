-- One row per project, family, backend and week, from its first week to the project's last week with data.
-- Only jobs on the trunk count.
--
-- week: The Monday that the week starts on (UTC)
-- is_partial: The week had not ended when its source was last pulled
-- failed_jobs: Trunk attempts that failed with the family as a cause
-- total_jobs: Finished trunk attempts, on this backend, of the job names where the family was ever seen
-- rate: failed_jobs over total_jobs; null if none ran, or if the project has no passing job
-- rate_low: Lower end of the rate's 95% interval
-- rate_high: Upper end of the rate's 95% interval
-- reports: Threads that first showed the family in this week
-- trend: new, rising, steady, falling, fixed, returned or too_few; fixed lasts until the family returns
-- previous_trend: The trend of the week before; null in the first week
-- baseline_rate: The rate over the eight weeks before
-- q_value: Significance of the change, adjusted for the project's other families; 1 if it is small, null if untested
create view family_weeks as
with looked_back as (
    select
        *,
        count(nullif(hits, 0)) over series as spell,
        sum(hits) over recent as recent_hits,
        sum(weighted) over recent as recent_weighted,
        sum(trials) over recent as recent_trials,
        sum(blind) over recent as recent_blind,
        lag(hits) over series as last_hits,
        lag(trials) over series as last_trials,
        lag(move) over series as last_move,
        count(*) filter (move = 'rising') over before > 0 as rose_before,
        count(*) filter (move = 'falling') over before > 0 as fell_before
    from internal.weekly_moves
    window
        series as (partition by project, family_id, backend order by week),
        recent as (series rows 7 preceding),
        before as (series rows between 8 preceding and 1 preceding)
),

-- A spell is a week with a hit and the weeks without one that follow it.
spells as (
    select
        *,
        (first(recent_hits) over so_far)::bigint as active_hits,
        (first(recent_weighted) over so_far)::bigint as active_weighted,
        first(recent_hits / recent_trials) over so_far as active_share,
        first(recent_blind / recent_trials) over so_far as active_blind,
        (sum(if(hits = 0, clean, 0)) over so_far)::bigint as quiet_clean,
        sum(if(hits = 0, blind, 0)) over so_far / nullif(sum(if(hits = 0, trials, 0)) over so_far, 0) as quiet_blind
    from looked_back
    window so_far as (partition by project, family_id, backend, spell order by week)
),

settled as (
    select
        *,
        bool_or(
            case
                when hits > 0 or is_partial or active_hits < 3 or quiet_clean < 5 then false
                when internal.is_masked(-active_share, active_blind, quiet_blind) then false
                -- Bonferroni's bound, kept between 0.1% and 1%.
                else internal.fisher(active_hits, active_weighted, 0, quiet_clean)
                    <= least(0.01, greatest(0.001, 0.05 / greatest(tests, 1)))
            end
        ) over (partition by project, family_id, backend, spell order by week) as is_fixed,
        case
            when not is_tested or last_trials = 0 then null
            when hits * last_trials > 1.5 * last_hits * trials
                then if(internal.fisher(hits, trials, last_hits, last_trials) <= 0.01, 'up', null)
            when 1.5 * hits * last_trials < last_hits * trials and not is_partial
                then if(internal.fisher(last_hits, last_trials, hits, trials) <= 0.01, 'down', null)
        end as step
    from spells
),

trends as (
    select
        *,
        -- A change is called once. While it is still in the baseline, only a further step is called again.
        case
            when is_new then 'new'
            when is_fixed then 'fixed'
            when lag(is_fixed) over series then 'returned'
            when move = 'rising' and (step = 'up' or not (rose_before or count(*) filter (is_fixed) over before > 0))
                then 'rising'
            when move = 'falling' and (step = 'down' or not fell_before) then 'falling'
            when last_move = 'rising' and step = 'down' then 'falling'
            when is_tested and not (is_partial and 1.5 * share <= base_share) then 'steady'
            else 'too_few'
        end as trend
    from settled
    window
        series as (partition by project, family_id, backend order by week),
        before as (series rows between 8 preceding and 1 preceding)
)

select
    week,
    is_partial,
    project,
    family_id,
    backend,
    failed_jobs,
    total_jobs,
    if(has_rates, share, null) as rate,
    if(has_rates, internal.wilson(hits, trials, -1), null) as rate_low,
    if(has_rates, internal.wilson(hits, trials, 1), null) as rate_high,
    reports,
    trend,
    lag(trend) over (partition by project, family_id, backend order by week) as previous_trend,
    if(has_rates, base_share, null) as baseline_rate,
    q_value
from trends;
