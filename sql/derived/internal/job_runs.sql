-- One row per finished trunk run that health needs: one that is red, is next to a red one, has a log, or is among the
-- last 50 of its line. A line is a job on a branch. Running an old commit again does not make it the latest.
-- Attempts that ran side by side are one run, which is red if any of them is: a pass beside a failure is no recovery.
--
-- document: The attempt that stands for the run
-- run: As in internal.trunk_attempts
-- place: Counts the line's runs from 1
-- back: How many of the line's runs come after it
-- spell: For a red run and for the pass that follows it: the place where that run of failures began
create view internal.job_runs as
with finished as (
    select
        line,
        coalesce(leading_run, run) as run,
        min(code) as code,
        min(attempt) as attempt,
        coalesce(max(if(failed, document, null)), max(document)) as document,
        bool_and(is_bare_pass) as is_bare_pass,
        min(created_at) as started_at,
        bool_or(failed) as failed,
        bool_or(is_picked) as is_picked
    from internal.trunk_attempts
    left join internal.twin_runs using (run)
    where epoch(created_at) <= epoch(now()) + 31536000
    group by all
),

placed as (
    select
        line,
        run,
        document,
        failed,
        is_picked,
        row_number() over in_order as place,
        count(*) over (partition by line) - place as back,
        lag(failed, 1, false) over in_order as follows_red
    from finished
    join (select line, code, first_at from internal.trunk_commits) using (line, code)
    window in_order as (partition by line order by first_at, started_at, attempt, failed, document)
    qualify not is_bare_pass or follows_red or lead(failed) over in_order or back < 50
),

spells as (
    select
        * exclude (follows_red),
        last_value(if(failed and not follows_red, place, null) ignore nulls) over (partition by line order by place)
            as latest_spell,
        if(failed or follows_red, latest_spell, null) as spell
    from placed
)

select
    spells.* exclude (latest_spell),
    document_id,
    project,
    job_name,
    branch,
    commit,
    run_id,
    created_at,
    family_id
from spells
join stored.documents on hash(document_id) = document
left join (select document, min(family_id) as family_id from internal.hits where is_primary group by all) using (document)
order by created_at;
