-- One row per job that finished on some of a trunk branch's commits, with a cell for each of those.
-- A cell is 'retried' if each of its failures passed on a retry. A pass beside a failure is no retry.
--
-- $codes: The commits; a cell's place in this list counts from 0
-- $is_latest: Whether they are the latest commits; else a job is retired only if it was so by their time
-- $since, $through: When the first and the last of their jobs began
with grid_runs as not materialized (
    from internal.placed_jobs
    where project = $project and coalesce(branch, '') = $branch and created_at between $since and $through and is_trunk
        and internal.is_on_grid(job, $job, $family)
),

runs as materialized (
    select
        job, workflow, job_name, shard, runner_labels, document_id, failed, commit, run_id, attempt, created_at, duration_s,
        list_position($codes::varchar[], internal.grid_code(commit, run_id, created_at)) - 1 as place
    from internal.attempts_among('grid_runs')
    where place is not null
),

retried as (
    select red.document_id
    from runs as red
    join runs as green using (job, place)
    where red.failed and not green.failed and coalesce(red.commit, red.run_id) is not null
        and internal.is_retry(
            red.run_id, red.attempt, red.created_at, red.duration_s, green.run_id, green.attempt, green.created_at
        )
),

cells as (
    select
        job,
        place,
        case
            when bool_or(stays_failed) then 'failed'
            when bool_or(failed) then 'retried'
            else 'passed'
        end as outcome,
        arg_max(document_id, (stays_failed, failed, created_at, coalesce(attempt, 1), document_id)) as document_id,
        count(*) as attempts,
        count(*) filter (failed) as failures
    from (select *, failed and document_id not in (from retried) as stays_failed from runs)
    group by all
)

select job::varchar as job, workflow, job_name, shard, runner_labels, cells,
    last_run_at is not null and ($is_latest or epoch(last_run_at) + patience_s < epoch($through::timestamptz)) as is_retired
from (
    select job, list({place: place, outcome: outcome, document_id: document_id, attempts: attempts, failures: failures}) as cells
    from cells
    group by job
)
join (
    select job, unnest(arg_max({workflow: workflow, job_name: job_name, shard: shard, runner_labels: runner_labels}, created_at))
    from runs
    group by job
) using (job)
left join (
    select job, last_run_at, patience_s from internal.job_states where state = 'retired' and coalesce(branch, '') = $branch
) using (job)
order by workflow, job_name, shard, job;
