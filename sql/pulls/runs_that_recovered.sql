-- One row per pass that is still to be stored for the job that stands for a whole run; the columns are a document's.
-- That job exists only where a run is red with no red job. For its health to be right, it must also pass in the run
-- before such a run, and in the 20 after it, which is as far back as flakiness looks. After those it retires.
--
-- $source: The source's name
-- $since: No older run is looked at
with own as not materialized (
    select *, coalesce(is_whole_run, false) as is_whole
    from stored.documents
    where source = $source and created_at >= $since and pull_request is null
),

lines as materialized (
    select origin, project, workflow, branch, job_name, any_value(url) as red_url
    from own
    where is_whole and conclusion = 'failure'
    group by all
),

runs as (
    select
        lines as line,
        run_id,
        min(commit) as commit,
        min(event) as event,
        min(created_at) as started_at,
        min(event) is not distinct from 'parent_pipeline' as is_child,
        count(*) filter (is_whole and conclusion = 'failure') > 0 as is_red,
        count(*) filter (is_whole and conclusion = 'success') > 0 as is_stored,
        count(*) filter (state = 'running' or is_whole and conclusion = 'cancelled') > 0 as is_open,
        count(*) filter (not is_whole and conclusion in ('success', 'failure', 'timed_out') or len(child_runs) > 0) > 0
            as has_started,
        count(*) filter (conclusion in ('failure', 'timed_out', 'cancelled') and is_allowed_to_fail is not true) > 0
            as has_stopped
    from own
    -- On GitLab, a job's workflow is its stage, and the whole run has none.
    join lines on own.project = lines.project and own.branch = lines.branch
        and (lines.workflow is null or own.workflow = lines.workflow)
    group by all
),

-- Any run that starts mends one that could not. A red job may keep a run from reaching what failed later.
judged as (
    from runs
    qualify not is_child and (is_red or is_stored or has_started and not is_open and (
        not bool_or(is_red and has_started) over (partition by line)
        or not (has_stopped or bool_or(is_child and (has_stopped or is_open)) over (partition by line, commit))
    ))
)

select
    line.origin,
    concat_ws('/', line.project, run_id, 'passed') as external_id,
    line.project,
    line.workflow,
    line.branch,
    line.job_name,
    line.job_name as title,
    regexp_replace(line.red_url, '\d+$', run_id) as url,
    run_id,
    commit,
    event,
    -- Its jobs may have waited for a runner until after the next run had failed.
    least(
        started_at,
        min(started_at) filter (is_red) over (in_order rows between current row and unbounded following) - interval 1 second
    ) as created_at
from judged
window in_order as (partition by line order by try_cast(run_id as bigint))
qualify not (is_red or is_stored) and bool_or(is_red) over (in_order rows between 20 preceding and 1 following)
order by created_at;
