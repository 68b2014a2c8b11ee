-- One row per finished trunk attempt that health needs: one that is red, is next to a red one, has a log, or is among
-- the last 50 of its line. A line is a job on a branch. Running an old commit again does not make it the latest.
--
-- place: Counts the line's runs from 1
-- back: How many of the line's runs come after it
-- spell: For a red run and for the pass that follows it: the place where that run of failures began
create view internal.job_runs as
with finished as (
    select
        hash(job, branch) as line,
        hash(document_id) as document,
        created_at,
        attempt,
        failed,
        is_bare_pass,
        is_picked,
        min(created_at) over (partition by line, internal.code_of(commit, base_commit, document_id)) as tested_at
    from internal.attempts
    where pull_request is null and if(is_trunk, epoch(created_at) between 31536000 and epoch(now()) + 31536000, false)
),

placed as (
    select
        line,
        document,
        failed,
        is_picked,
        row_number() over in_order as place,
        count(*) over (partition by line) - place as back,
        lag(failed, 1, false) over in_order as follows_red
    from finished
    -- Where the times are equal, the pass is the retry.
    window in_order as (partition by line order by tested_at, created_at, attempt, failed desc, document)
    qualify not is_bare_pass or follows_red or lead(failed) over in_order or back < 50
)

select
    placed.* exclude (follows_red),
    if(failed or follows_red, max(place) filter (failed and not follows_red) over (partition by line order by place), null)
        as spell,
    document_id,
    project,
    job_name,
    branch,
    commit,
    run_id,
    created_at,
    family_id
from placed
join stored.documents on hash(document_id) = document
left join (select document, min(family_id) as family_id from internal.hits where is_primary group by all) using (document)
order by created_at;
