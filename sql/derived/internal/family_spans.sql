-- One row per project and family: when it was seen, against the end of the project's data. Recent is the last 7 days.
-- It is first seen as a cause. From then on it is seen in any role.
create view internal.family_spans as
-- A tracker that has had no post for long is quiet, not stale, so it is held against the lake's latest.
with ends as (
    select project, if(bool_or(kind = 'ci_job'), max(ends_at), max(max(ends_at)) over ()) as ends_at
    from internal.histories
    group by project
)

select
    project,
    family_id,
    ends_at - interval 168 hours as recent_from,
    min(seen_at) filter (is_cause) as first_seen,
    max(seen_at) as last_seen,
    if(arg_min(job is null, (seen_at, job is null)) filter (is_cause and seen_at is not null), 'report', 'ci_job') as kind,
    max(seen_at) filter (is_trunk) as last_on_trunk,
    count(job) > 0 as in_jobs,
    (epoch(ends_at) - epoch(last_seen)) / 86400 as quiet_days,
    (epoch(min(seen_at) filter (is_recent)) - epoch(max(seen_at) filter (not is_recent))) / 86400 as absent_days,
    coalesce(bool_or(dated.is_recent), false) as is_recent,
    coalesce(bool_or(dated.is_recent and is_cause), false) as is_recent_cause,
    coalesce(bool_or(dated.is_recent and (is_trunk or job is null)), false) as is_recent_on_trunk
from (
    select
        *,
        if(internal.week_of(created_at) is null, null, created_at) as seen_at,
        epoch(ends_at) - epoch(seen_at) <= 7 * 86400 as is_recent
    from (
        select project, family_id, job, is_trunk, created_at, true as is_cause from internal.hits
        union all
        select project, family_id, job, is_trunk, created_at, false from internal.blind_spots where is_present
    )
    left join ends using (project)
) as dated
group by project, family_id, ends_at
having bool_or(is_cause);
