-- One row per project and family that recent nights showed to be new, returned or newly broken on the trunk, with the
-- columns of family_states. began_at is when that began, and the counts are of the trunk from then on.
-- For a broken one, passed_at is its job's latest recent pass.
with nights as materialized (from internal.night_jobs($began_at::timestamptz, $checked_at::timestamptz)),

trunk_hits as materialized (
    select hits.*, nights.document is not null as is_news, url
    from internal.hits
    left join nights using (document)
    where is_trunk
    qualify bool_or(is_news) over (partition by hits.project, family_id)
),

new as (
    select project, family_id, 'new' as news, min(created_at) as began_at
    from trunk_hits
    group by all
    having bool_and(is_news)
),

-- While a source's first week is still being filled in, an old family looks new.
unsure as (
    select new.project, family_id
    from new
    join internal.histories on histories.project = new.project and kind = 'ci_job'
    join internal.missing_passes on missing_passes.project = new.project
    where since <= begins_at and until > began_at - interval 168 hours
),

returned as (
    select project, family_id, 'returned' as news, min(created_at) as began_at
    from trunk_hits
    join family_states using (project, family_id)
    left join (select project, family_id, returned_in from internal.trunk_lulls) using (project, family_id)
    left join internal.recurrences using (project, family_id)
    where state = 'returned' and created_at >= if(reason = 'after_resolve', recurred_at, returned_in)
    group by all
    having arg_min(is_news, (created_at, is_news))
),

passes as materialized (
    select hash(job, branch) as line, internal.code_of(commit, base_commit, document_id) as code, attempts.created_at
    from internal.attempts
    semi join nights on nights.document = hash(document_id)
    where not failed
),

-- How far back from its job's latest commit each commit is that had the family and never passed.
bad_commits as (
    select project, family_id, line, created_at, is_news, back, places
    from (
        select project, family_id, line, code, min(created_at) as created_at, bool_and(is_news) as is_news,
            bool_or(stage = 'test') as is_of_tests
        from trunk_hits
        where not is_picked and project in (select project from internal.job_totals where has_rates)
        group by all
    )
    join internal.latest_commits using (line, code)
    cross join lateral (
        select if(is_of_tests, tested_since, last_place - place) as back, if(is_of_tests, tested, last_place) as places
    )
    anti join passes using (line, code)
),

streaks as (
    select *, count(*) filter (is_in_streak) over (partition by family_id, line) as commits
    from (select *, back = dense_rank() over (partition by family_id, line order by back) - 1 as is_in_streak from bad_commits)
),

-- Three commits or more up to the latest, which its rate over the hundred before would give less than once in a hundred.
-- One that has failed every commit of its job is nothing new.
broken as (
    select project, family_id, 'broken' as news, min(began_at) as began_at, max(commits) as commits,
        arg_min_null(passed_at, began_at) as passed_at
    from (
        select project, family_id, line, commits, min(created_at) filter (is_in_streak) as began_at,
            bool_or(is_news and back = commits - 3) as is_news
        from streaks
        where commits >= 3 and commits < places and back < commits + 100
        group by project, family_id, line, commits, places
        having pow((count(*) - commits + 0.5) / (least(places - commits, 100) + 1), commits) <= 0.01
    )
    left join (select line, max(created_at) as passed_at from passes group by line) using (line)
    group by all
    having arg_min(is_news, began_at)
),

found as (
    from new anti join unsure using (project, family_id)
    union all by name
    from returned
    union all by name
    from broken
),

sized as (
    select
        project,
        family_id,
        news,
        began_at,
        commits,
        passed_at,
        count(distinct document) as failed_jobs,
        list_sort(list(distinct backend)) as backends,
        array_to_string(list_sort(list(distinct accelerator)), ', ') as accelerator,
        max(created_at) as seen_until,
        arg_min(document, (created_at, document)) as first_document,
        arg_min(line, (created_at, document)) as line,
        arg_min(url, (created_at, document)) as url
    from found
    join trunk_hits using (project, family_id)
    where created_at >= began_at
    group by all
)

select sized.*, job_name, family_states.* exclude (project, family_id), title, owner, tickets, outbreak_id
from sized
join family_states using (project, family_id)
join internal.family_notes using (family_id)
left join (select line, job_name from internal.job_states) using (line)
left join outbreaks using (project, family_id)
where not is_muted and state <> 'resolved'
order by list_position(['returned', 'new', 'broken'], news), sized.failed_jobs desc, family_id <> outbreak_id, family_id, project;
