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
-- "active" is the eight weeks that end with the latest hit, and "quiet" the weeks since.
with looked_back as (
    select
        *,
        max(if(hits > 0, week, null)) over (so_far rows between unbounded preceding and 1 preceding) as hit_before,
        (last_value(if(hits > 0, recent_hits, null) ignore nulls) over so_far)::bigint as active_hits,
        (last_value(if(hits > 0, recent_weighted, null) ignore nulls) over so_far)::bigint as active_weighted,
        last_value(if(hits > 0, recent_hits / recent_trials, null) ignore nulls) over so_far as active_share,
        last_value(if(hits > 0, recent_blind / recent_trials, null) ignore nulls) over so_far as active_blind,
        (all_clean - last_value(if(hits > 0, all_clean, null) ignore nulls) over so_far)::bigint as quiet_clean,
        (all_blind - last_value(if(hits > 0, all_blind, null) ignore nulls) over so_far)
            / nullif(all_trials - last_value(if(hits > 0, all_trials, null) ignore nulls) over so_far, 0)
            as quiet_blind,
        lag(move) over so_far as last_move,
        max(if(move = 'rising', week, null)) over before is not null as rose_before,
        max(if(move = 'falling', week, null)) over before is not null as fell_before
    from internal.weekly_moves
    window
        so_far as (partition by family_id, series order by week),
        before as (so_far rows between 8 preceding and 1 preceding)
),

settled as (
    select
        *,
        max(case
            when hits > 0 or is_partial or coalesce(active_hits, 0) < 3 or quiet_clean < 5 then null
            when internal.is_masked(-active_share, active_blind, quiet_blind) then null
            -- Bonferroni's bound, kept between 0.1% and 1%.
            when internal.fisher(active_hits, active_weighted, 0, quiet_clean)
                <= least(0.01, greatest(0.001, 0.05 / coalesce(tests, 1))) then week
        end) over (partition by family_id, series order by week) as fixed_in,
        case
            when not is_tested or last_trials = 0 then null
            when hits * last_trials > 1.5 * last_hits * trials
                then if(internal.fisher(hits, trials, last_hits, last_trials) <= 0.01, 'up', null)
            when 1.5 * hits * last_trials < last_hits * trials and not is_partial
                then if(internal.fisher(last_hits, last_trials, hits, trials) <= 0.01, 'down', null)
        end as step
    from looked_back
),

trends as (
    select
        *,
        -- A change is called once. While it is still in the baseline, only a further step is called again.
        case
            when is_new then 'new'
            when fixed_in > hit_before then if(hits > 0, 'returned', 'fixed')
            when move = 'rising' and (step = 'up' or not (rose_before or coalesce(fixed_in >= week - 56, false)))
                then 'rising'
            when move = 'falling' and (step = 'down' or not fell_before) then 'falling'
            when last_move = 'rising' and step = 'down' then 'falling'
            when is_tested and not (is_partial and 1.5 * share <= base_share) then 'steady'
            else 'too_few'
        end as trend
    from settled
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
    lag(trend) over (partition by family_id, series order by week) as previous_trend,
    if(has_rates, base_share, null) as baseline_rate,
    q_value
from trends;
