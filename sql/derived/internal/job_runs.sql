-- One row per finished trunk run that health needs: one that is red, is next to a red one, has a log, or is among the
-- last 50 of its line. A line is a job on a branch. Running an old commit again does not make it the latest.
-- Attempts that ran side by side are one run, which is red if any of them is: a pass beside a failure is no recovery.
--
-- document: The attempt that stands for the run
-- documents: Its attempts that failed or have a log
-- place: Counts the line's runs from 1
-- back: How many of the line's runs come after it
-- spell: For a red run and for the pass that follows it: the place where that run of failures began
create view internal.job_runs as
with finished as (
    select
        hash(job, branch) as line,
        min(internal.code_of(commit, base_commit, document_id)) as code,
        attempt,
        arg_max(hash(document_id), (failed, hash(document_id))) as document,
        list_sort(list(hash(document_id)) filter (not is_bare_pass)) as documents,
        min(created_at) as started_at,
        bool_or(failed) as failed,
        bool_or(is_picked) as is_picked
    from internal.attempts
    where pull_request is null and if(is_trunk, epoch(created_at) between 31536000 and epoch(now()) + 31536000, false)
    group by line, attempt, hash(commit, run_id, if(run_id is null, created_at, null))
),

placed as (
    select
        line,
        document,
        documents,
        failed,
        is_picked,
        row_number() over in_order as place,
        count(*) over (partition by line) - place as back,
        lag(failed, 1, false) over in_order as follows_red
    from (select *, min(started_at) over (partition by line, code) as tested_at from finished)
    window in_order as (partition by line order by tested_at, started_at, attempt, failed, document)
    qualify documents is not null or follows_red or lead(failed) over in_order or back < 50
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
