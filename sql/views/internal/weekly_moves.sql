-- The rows of internal.weekly_counts, each tested against the eight weeks before it.
-- move is rising or falling where the rate changed at least 1.5-fold, at a false discovery rate of 5% among all of
-- the project's families that week.
create view internal.weekly_moves as
with baselines as (
    select
        *,
        (sum(hits) over before)::bigint as base_hits,
        (sum(trials) over before)::bigint as base_trials,
        sum(weighted) over before as base_weighted,
        sum(blind) over before as base_blind,
        sum(hits * hits / nullif(trials, 0)) over before as base_squares,
        count(nullif(trials, 0)) over before as base_weeks,
        lag(hits) over so_far as last_hits,
        lag(trials) over so_far as last_trials
    from internal.weekly_counts
    window
        so_far as (partition by series order by week),
        before as (so_far rows between 8 preceding and 1 preceding)
),

shares as materialized (
    select
        * exclude (base_squares),
        hits / nullif(trials, 0) as share,
        base_hits / nullif(base_trials, 0) as base_share,
        (base_squares - base_hits * base_share) / nullif(base_share * (1 - base_share), 0) as pearson
    from baselines
),

clumps as (
    select project, week, median(pearson / (base_weeks - 1)) as usual_clumping
    from shares
    where base_weeks > 1 and base_hits >= 5
    group by all
    having count(pearson) >= 5
),

compared as (
    select
        *,
        coalesce(
            trials >= 5 and base_trials >= 5 and hits + base_hits >= 5
            and (hits >= 3 or trials * (hits + base_hits) / (trials + base_trials) >= 1),
            false
        ) as is_tested,
        -- Failures come in clumps (retries, one bad commit), so counts are shrunk by how much more the earlier weeks
        -- vary than chance would make them: by this family's own, drawn towards 1, or by what is usual in the project.
        -- More than 3 comes from a real change.
        least(3, greatest(1, usual_clumping, (pearson + 2) / (base_weeks + 1))) as clumping,
        -- Where no passing job is stored, a share also moves when other families do, so the count must move with it.
        case
            when not is_tested or internal.is_masked(share - base_share, base_blind / base_trials, blind / trials)
                then null
            when share >= 1.5 * base_share and (has_rates or hits >= 1.5 * base_hits / base_weeks) then 'rising'
            when 1.5 * share <= base_share and (has_rates or 1.5 * hits <= base_hits / base_weeks)
                and not is_partial and 1.5 * hits * base_weighted <= base_hits * sure
                then 'falling'
        end as direction,
        round(hits / clumping) as k,
        round(if(direction = 'falling', sure, trials) / clumping) as n,
        round(base_hits / clumping) as base_k,
        round(if(direction = 'falling', base_weighted, base_trials) / clumping) as base_n
    from shares
    left join clumps using (project, week)
),

tested as materialized (
    select
        * exclude (k, n, base_k, base_n),
        case
            when direction = 'rising' then least(1, 2 * internal.fisher(k, n, base_k, base_n))
            when direction = 'falling' then least(1, 2 * internal.fisher(base_k, base_n, k, n))
            when is_tested then 1
        end as p_value
    from compared
),

-- Benjamini and Hochberg's adjustment.
adjusted as (
    select series, week, min(scaled_p) over (partition by project, week order by p_value desc) as q_value
    from (
        select
            series,
            project,
            week,
            p_value,
            p_value * count(*) over (partition by project, week)
                / count(*) over (partition by project, week order by p_value) as scaled_p
        from tested
        where is_tested
    )
)

select *, if(q_value <= 0.05, direction, null) as move
from tested
left join adjusted using (series, week);
