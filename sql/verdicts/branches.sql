-- One row per branch of the project that has jobs outside pull requests.
--
-- is_stated: Whether its name or the configuration makes it a trunk, and not just the want of any other
-- is_release: Whether it is named like a release, and lately pull requests target it or three authors push to it
-- bases: Its commits that start with $base, or are short for it
-- base_at: When it first tested one of those
-- has_change: Whether it tested one of $commits
-- recent_commits: How many commits it tested between $since and $started_at
-- last_ran_at: When it last began a job before $started_at
with attempts as (
    select
        branch, event, commit, author, created_at, coalesce(commit, run_id) as code,
        starts_with(commit, $base) or len(commit) >= 7 and starts_with($base, commit) as is_base
    from stored.documents
    where kind = 'ci_job' and project = $project and pull_request is null and created_at < $at
),

targets as (
    select distinct target_branch
    from stored.documents
    where kind = 'ci_job' and project = $project and created_at >= $since and created_at < $at
),

by_event as (
    select
        branch,
        event,
        list_distinct(list(commit) filter (is_base)) as bases,
        min(created_at) filter (is_base) as base_at,
        count(distinct if(created_at >= $since, author, null)) as authors,
        bool_or(list_contains($commits::varchar[], commit)) as has_change,
        count(distinct if(created_at between $since and $started_at, coalesce(code, created_at::varchar), null)) as recent_commits,
        max(created_at) filter (created_at < $started_at) as last_ran_at
    from attempts
    group by branch, event
)

select
    internal.branch_name(branch) as name,
    bool_or(internal.is_trunk($project::varchar, event, branch)) as is_trunk,
    bool_or(internal.is_usual_trunk(branch)) as is_usual,
    is_trunk and (is_usual or internal.trunk_branches() <> []) as is_stated,
    regexp_matches(name, '(?i)release|stable|maint|\d\.(\d|x)|^v\d')
        and (max(authors) >= 3 or name in (select internal.branch_name(target_branch) from targets)) as is_release,
    flatten(list(coalesce(bases, []))) as bases,
    min(base_at) as base_at,
    bool_or(has_change) as has_change,
    max(recent_commits) as recent_commits,
    max(last_ran_at) as last_ran_at
from by_event
where not internal.is_proposal(event, branch)
group by name
order by name;
