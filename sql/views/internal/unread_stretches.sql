-- One row per project and stretch of time of which the lake holds some jobs but not all, so that no rate is true there.
-- A pull takes failed runs first, and a run that was asked for by name comes without its neighbours.
--
-- since: Start of the stretch (UTC), included
-- until: Its end (UTC), excluded
create view internal.unread_stretches as
with ci_spans as (
    select
        *,
        coalesce(window_end, stored_through, started_at) as wanted_until,
        coalesce(stored_from, wanted_until) as unread_until
    from stored.pulls
    where is_ci and window_start is not null
),

unread as (select *, window_start as since from ci_spans where window_start < unread_until),

-- After a change of filters, only later pulls make up for what an earlier one left.
fillers as (
    select unread.pull_id, ci_spans.stored_from, ci_spans.stored_through
    from unread
    join ci_spans
        on ci_spans.stored_from < unread.unread_until
        and ci_spans.stored_through > unread.since
        and ci_spans.stored_from < ci_spans.stored_through
    where ci_spans.cursor_key = unread.cursor_key
        or (ci_spans.source = unread.source and ci_spans.started_at > unread.started_at)
),

hole_starts as (
    select pull_id, since from unread
    union
    select pull_id, stored_through from fillers
),

holes as (
    select unread.projects, hole_starts.since, least(unread.unread_until, min(fillers.stored_from)) as until
    from hole_starts
    join unread using (pull_id)
    left join fillers on fillers.pull_id = hole_starts.pull_id and fillers.stored_through > hole_starts.since
    group by unread.pull_id, unread.projects, unread.unread_until, hole_starts.since
    having hole_starts.since < until
),

ordered_holes as (
    select
        *,
        max(until) over (
            partition by project order by since, until rows between unbounded preceding and 1 preceding
        ) as end_before
    from (select distinct unnest(projects) as project, since, until from holes)
),

numbered_holes as (
    select *, count(*) filter (since > end_before) over (partition by project order by since, until) as stretch
    from ordered_holes
)

select project, min(since) as since, max(until) as until from numbered_holes group by project, stretch;
