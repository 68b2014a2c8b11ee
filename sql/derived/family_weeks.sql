-- One row per project, family, backend and week, from its first week to the project's last week with data.
-- Only jobs on the trunk count.
--
-- week: The Monday that the week starts on (UTC)
-- is_partial: The week had not ended when its source was last pulled
-- failed_jobs: Trunk attempts that failed with the family as a cause
-- total_jobs: Exposed trunk attempts of the jobs where the family was ever seen on this backend
-- rate: failed_jobs over total_jobs; null if none ran, or if no pass of the project is stated
-- rate_low: Lower end of the rate's 95% interval
-- rate_high: Upper end of the rate's 95% interval
-- reports: Threads that first showed the family in this week
-- trend: new, rising, steady, falling, fixed, returned or too_few; fixed lasts until the family returns
-- previous_trend: The trend of the week before; null in the first week
-- baseline_rate: The rate over the eight weeks before
-- q_value: Significance of the change, adjusted for the project's other families; 1 if it is small, null if untested
-- unexposed_jobs: Other trunk attempts of those jobs, which stopped before they could have had the family
-- weeks_absent: Weeks without it, just before this one; null in the first week
-- last_seen: When it was last there on the trunk, in any role, up to the week's end (UTC): the date of a fix
-- is_news: Whether the trend is a change to tell of; a fix is, once, if it is confirmed within four weeks
-- unaccounted_jobs: Those of total_jobs that neither failed with it nor rule it out, as when not all their failures are named
-- clean_jobs: Trunk attempts known to be exposed and accounted for, in the weeks since it was last seen, up to this one
create view family_weeks as
with looked_back as (
    select
        *,
        lag(move) over so_far as last_move,
        max(if(move = 'rising', week, null)) over before is not null as rose_before,
        max(if(move = 'falling', week, null)) over before is not null as fell_before,
        case
            when not is_tested or last_trials = 0 then null
            when hits * last_trials > 1.5 * last_hits * trials
                then if(internal.fisher(hits, trials, last_hits, last_trials) <= 0.01, 'up', null)
            when 1.5 * hits * last_trials < last_hits * sure and not is_partial
                then if(internal.fisher(last_hits, last_trials, hits, sure) <= 0.01, 'down', null)
        end as step
    from internal.weekly_moves
    join internal.weekly_fixes using (series, week)
    window
        so_far as (partition by series order by week),
        before as (so_far rows between 8 preceding and 1 preceding)
),

trends as (
    select
        *,
        -- A change is called once. While it is still in the baseline, only a further step is called again.
        case
            when is_new then 'new'
            when fix is not null then fix
            when move = 'rising' and (step = 'up' or not (rose_before or coalesce(fixed_in >= week - 56, false)))
                then 'rising'
            when move = 'falling' and (step = 'down' or not fell_before) then 'falling'
            when last_move = 'rising' and step = 'down' then 'falling'
            -- A drop that cannot be called is no sign of steadiness.
            when 1.5 * share <= base_share
                and (is_partial or (4 * sure < trials or 2 * blind > trials) and 1.5 * hits <= base_hits / base_weeks)
                then 'too_few'
            when is_tested then 'steady'
            else 'too_few'
        end as trend
    from looked_back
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
    lag(trend) over (partition by series order by week) as previous_trend,
    if(has_rates, base_share, null) as baseline_rate,
    q_value,
    greatest(attempts - total_jobs, 0) as unexposed_jobs,
    (week - hit_before) // 7 - 1 as weeks_absent,
    last_seen,
    trend in ('new', 'returned', 'rising', 'falling')
        or trend = 'fixed' and previous_trend <> 'fixed' and week - internal.week_of(last_seen) <= 28 as is_news,
    blind as unaccounted_jobs,
    later_clean as clean_jobs
from trends;
