-- One row per project and family: when it was seen, against the end of the project's data. Recent is the last 7 days.
-- It is first seen as a cause. From then on it is seen in any role.
--
-- is_recent_on_old_code: It is recent only through internal.old_code_hits, which last_on_trunk leaves out
-- is_hidden_off_trunk: It has failed no job on the trunk, and a fifth of its jobs have since only failed unaccounted for
create view internal.family_spans as
-- A tracker that has had no post for long is quiet, not stale, so it is held against the lake's latest.
with ends as (
    select project, if(bool_or(kind = 'ci_job'), max(ends_at), max(max(ends_at)) over ()) as ends_at
    from internal.histories
    group by project
),

spans as materialized (
    select
        project,
        family_id,
        ends_at - interval 168 hours as recent_from,
        min(seen_at) filter (is_cause) as first_seen,
        max(seen_at) as last_seen,
        if(arg_min(job is null, (seen_at, job is null)) filter (is_cause and seen_at is not null), 'report', 'ci_job') as kind,
        max(seen_at) filter (is_trunk and not is_old_code) as last_on_trunk,
        bool_or(is_trunk and is_cause) as has_failed_trunk,
        count(job) > 0 as in_jobs,
        (epoch(ends_at) - epoch(last_seen)) / 86400 as quiet_days,
        (epoch(min(seen_at) filter (is_recent)) - epoch(max(seen_at) filter (not is_recent))) / 86400 as absent_days,
        coalesce(bool_or(dated.is_recent), false) as is_recent,
        coalesce(bool_or(dated.is_recent and is_cause), false) as is_recent_cause,
        coalesce(bool_or(dated.is_recent and (is_trunk or job is null)), false) as is_recent_on_trunk,
        coalesce(bool_and(is_old_code) filter (dated.is_recent), false) as is_recent_on_old_code
    from (
        select
            *,
            old_code_hits.document is not null as is_old_code,
            if(internal.week_of(created_at) is null, null, created_at) as seen_at,
            epoch(ends_at) - epoch(seen_at) <= 7 * 86400 as is_recent
        from (
            select project, family_id, document, job, is_trunk, created_at, true as is_cause from internal.hits
            union all
            select project, family_id, document, job, is_trunk, created_at, false from internal.blind_spots where is_present
        )
        left join internal.old_code_hits using (family_id, document)
        left join ends using (project)
    ) as dated
    group by project, family_id, ends_at
    having bool_or(is_cause)
),

off_trunk as materialized (
    select project, family_id, target, hits, spans.last_seen, recent_from
    from (from spans where not has_failed_trunk and not is_recent) as spans
    join internal.sightings using (project, family_id)
),

latest_runs as (
    select
        target,
        max(last_at) filter (is_accounted_for and is_exposed) as sure_at,
        max(last_at) filter (not is_accounted_for and is_exposed is not false) as blind_at
    from (
        select *, internal.is_exposed(failed, stage_reached, tests_finished, suites_ran, stage, suite) as is_exposed
        from (from internal.job_targets semi join off_trunk using (target))
        join internal.attempt_weeks using (job)
    )
    group by target
),

-- Jobs vote as in internal.weekly_exposures. One that has not failed so for two weeks hides nothing now.
votes as (
    select project, family_id, sum(hits * case
        when sure_at > last_seen then 1
        when blind_at > greatest(last_seen, recent_from - interval 168 hours) then -4
    end) as votes
    from off_trunk
    join latest_runs using (target)
    group by all
)

select spans.* exclude (has_failed_trunk), coalesce(votes <= 0, false) as is_hidden_off_trunk
from spans
left join votes using (project, family_id);
