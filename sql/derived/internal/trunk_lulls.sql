-- One row per project and family that has failed on the trunk: whether it is fixed, when it last came back, and what has
-- run since it was last seen there. A family that stayed on one backend has not come back, whatever it did on another.
--
-- returned_in: The latest week in which it was seen after a fix
-- resumed_in: That, or a later week in which it failed a job after three weeks in which it could not have been hidden
-- hidden_by: Why it may still be failing its jobs unseen, as lacks in internal.weekly_fixes; null if it is not
-- lacks: As there, or retired
create view internal.trunk_lulls as
with each_series as materialized (
    select series, project, family_id, backend, has_rates, hash(project, family_id) as family, max(week) as last_week
    from internal.weekly_counts
    group by series, project, family_id, backend, has_rates
),

-- Only a week with a hit, the one before it and the last one tell anything.
telling as (
    select family, unnest([week, week - 7]) as week from internal.weekly_fixes join each_series using (series) where hit_in = week
    union
    select family, last_week from each_series
),

series_weeks as materialized (
    from internal.weekly_fixes
    join each_series using (series)
    semi join telling using (family, week)
    where failed_so_far > 0
),

weeks as (
    select
        project,
        family_id,
        week,
        max(hit_in) as seen_in,
        sum(failed_so_far) as failures,
        -- A backend with a stray hit or two does not hold up a fix, unless they came later.
        coalesce(
            bool_and(fix is not distinct from 'fixed' or failed_so_far < 3) and max(hit_in) = max(hit_in) filter (fix = 'fixed'),
            false
        ) as is_fixed,
        min(least(week - hit_before, 28)) filter (fix = 'returned') as days_to_return,
        arg_max(coalesce(lacks, 'no_passes') = 'no_passes', (hit_in, failed_so_far, series)) as is_away
    from series_weeks
    group by all
),

returns as (
    select
        project,
        family_id,
        arg_max(is_fixed, week) as is_fixed,
        max(week) filter (seen_in = week and (was_fixed or days_away >= days_to_return)) as returned_in,
        greatest(returned_in, max(week) filter (has_failed and was_away and days_away >= 21)) as resumed_in
    from (
        select
            *,
            lag(is_fixed) over so_far as was_fixed,
            seen_in = week and failures > lag(failures) over so_far as has_failed,
            lag(is_away) over so_far as was_away,
            week - lag(seen_in) over so_far as days_away
        from weeks
        window so_far as (partition by project, family_id order by week)
    )
    group by project, family_id
),

their_jobs as (
    select project, family_id, backend, bool_or(red_streak > 0) as is_red, true as is_running
    from internal.sightings
    join (select job, red_streak from internal.job_states where not has_stopped) using (job)
    where trunk_hits > 0
    group by project, family_id, backend
),

latest as (
    select
        *,
        -- Where passes are not stored, a job that keeps failing may well pass in between.
        case lacks
            when 'not_accounted_for' then is_running
            when 'reach_unknown' then is_red and has_rates
            when 'no_passes' then false
            else is_red
        end and (failed_so_far >= 3 or hit_in = max(hit_in) over (partition by project, family_id)) as is_hidden
    from (from series_weeks where week = last_week)
    left join their_jobs using (project, family_id, backend)
)

select *
from returns
join (
    select
        project,
        family_id,
        max(failed_so_far) as hits,
        arg_max(lacks, (hit_in, failed_so_far, series)) filter (is_hidden) as hidden_by,
        unnest(arg_max(
            {
                'lacks': case when is_running then lacks when has_rates then 'retired' when lacks is not null then 'no_passes' end,
                'later_blind': later_blind,
                'later_clean': later_clean
            },
            (hit_in, failed_so_far, series)
        ))
    from latest
    group by project, family_id
) using (project, family_id);
