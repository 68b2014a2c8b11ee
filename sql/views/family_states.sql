-- One row per project and family with an incident: how it stands at the end of the project's data.
-- Recent means in the last 7 days of that data, on any branch.
--
-- state: new, active or returned if it is recent; else fixed, still active if it may be failing unseen, or quiet; or resolved by a person
-- reason: Why. first_seen, off_trunk, other_role, recent, after_absence, after_fix, after_resolve, by_person, clean_runs; or what is lacking to call it fixed: not_accounted_for, not_exposed, reach_unknown, not_run, retired, no_passes, seen_rarely, too_few_runs, never_on_trunk, only_reports or undated
-- first_seen: Its first incident in the project (UTC)
-- last_seen: When it was last there in the project, in any role (UTC)
-- quiet_days: Days from then to the end of the project's data
-- absent_days: For a recent family, how many days it had been away before the last 7
-- clean_jobs: Trunk attempts known to be exposed and accounted for, in the weeks after its latest trunk failure
-- unaccounted_jobs: Trunk attempts in those weeks that could hide it, behind a failure that is not named or that came first
-- last_on_trunk: When it was last there on the trunk (UTC), other than on old code that was run again; for a fixed one, the date of the fix
create view family_states as
with judged as (
    select
        *,
        case
            when resolved_at < coalesce(internal.as_of(), 'infinity') and recurred_at is null
                then ['resolved', 'by_person']
            when is_recent and recurred_at is not null then ['returned', 'after_resolve']
            when is_recent and internal.is_new(first_seen, recent_from, begins_at)
                then ['new', if(is_recent_on_trunk, 'first_seen', 'off_trunk')]
            when is_recent_on_trunk and returned_in >= internal.week_of(recent_from) then ['returned', 'after_fix']
            when is_fixed and is_recent_on_old_code then ['fixed', 'clean_runs']
            when is_recent and not is_recent_cause then ['active', 'other_role']
            when is_recent and not is_recent_on_trunk then ['active', 'off_trunk']
            when is_recent and absent_days >= 21 and (hits is null or resumed_in >= internal.week_of(recent_from))
                then ['active', 'after_absence']
            when is_recent then ['active', 'recent']
            when is_fixed then ['fixed', 'clean_runs']
            when hidden_by is not null then ['active', hidden_by]
            when is_hidden_off_trunk then ['active', 'not_accounted_for']
            else ['quiet', case
                when last_seen is null then 'undated'
                when not in_jobs then 'only_reports'
                when last_on_trunk is null then 'never_on_trunk'
                when lacks is not null then lacks
                when hits < 3 then 'seen_rarely'
                else 'too_few_runs'
            end]
        end as answer
    from internal.family_spans
    left join internal.trunk_lulls using (project, family_id)
    left join (select project, kind, begins_at from internal.histories) using (project, kind)
    left join (select family_id, resolved_at from internal.family_notes) using (family_id)
    left join internal.recurrences using (project, family_id)
)

select
    project,
    family_id,
    answer[1] as state,
    answer[2] as reason,
    first_seen,
    last_seen,
    greatest(floor(quiet_days), if(quiet_days is null, null, 0))::bigint as quiet_days,
    floor(absent_days)::bigint as absent_days,
    coalesce(later_clean, 0) as clean_jobs,
    coalesce(later_blind, 0) as unaccounted_jobs,
    last_on_trunk
from judged;
