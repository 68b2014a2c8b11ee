-- One row per job attempt that is asked about, and per other attempt of its pull request, oldest first.
-- A job belongs to a pull request if it names the pull request, or tested one of its commits.
--
-- is_asked: Whether it is of the run or commit that was named; with neither named, true for all
-- commit: The change's own, where the job tested a trial merge of it, unless that merge is the commit that was named
-- run_id: For a job of a child pipeline, the run that started it all
with attempts as not materialized (
    select
        * replace (
            coalesce(created_at, stored_at) as created_at,
            if(starts_with(commit, $commit), commit, coalesce(head_commit, commit)) as commit
        ),
        documents.commit as tested_commit,
        documents.created_at as dated_at
    from stored.documents
    where kind = 'ci_job' and ($project is null or project = $project) and coalesce(created_at, stored_at) < $at
),

children as materialized (
    select project, unnest(child_runs) as child_run, run_id as parent_run, len(child_runs) as size
    from attempts
    where len(child_runs) > 0
),

roots as (select project, child_run, arg_max(parent_run, size) as root_run from children group by all),

-- A job that a comment or another workflow started carries the trunk's commit, whatever it tests.
heads as not materialized (
    select project, pull_request, commit
    from attempts
    where pull_request is not null and commit <> coalesce(base_commit, '')
        and coalesce(event, '') not in ('issue_comment', 'workflow_run', 'repository_dispatch')
),

named as materialized (
    select document_id, stored_at, project, pull_request, commit
    from attempts
    where coalesce($run, $commit) is not null
        and ($run is null or run_id = $run or (project, run_id) in (
            select (project, child_run) from children where parent_run = $run
        ))
        and ($commit is null or starts_with(commit, $commit))
),

pull_requests as materialized (
    select project, pull_request from named where pull_request is not null
    union
    select project, heads.pull_request from named join heads using (project, commit) where named.pull_request is null
    union
    select project, pull_request from attempts where pull_request = $pull_request
),

their_commits as materialized (select distinct project, commit from heads semi join pull_requests using (project, pull_request)),

-- Their times let DuckDB skip the other files, without reading every id.
times as materialized (
    select stored_at from named
    union
    select stored_at from attempts semi join pull_requests using (project, pull_request)
    union
    select stored_at from attempts semi join their_commits using (project, commit)
),

chosen as materialized (
    from attempts
    semi join times using (stored_at)
    where document_id in (select document_id from named)
        or hash(project, pull_request) in (select hash(project, pull_request) from pull_requests)
        or hash(project, commit) in (select hash(project, commit) from their_commits where commit is not null)
),

mined as (
    from stored.diagnoses
    semi join chosen on chosen.document_id = diagnoses.document_id and document_at is not distinct from dated_at
)

select
    coalesce($run, $commit) is null or document_id in (select document_id from named) as is_asked,
    document_id, external_id, url, attempts.project, attempts.job_key, job_name, workflow, shard, runner_labels, created_at,
    duration_s, attempt, event, commit, tested_commit, branch, pull_request, author, base_commit, target_branch,
    lasting_key, changed_paths, is_allowed_to_fail, is_whole_run, log_status,
    coalesce(root_run, run_id) as run_id,
    coalesce(runner, log_runner) as runner,
    -- The log of a job that is still running may read like a pass.
    coalesce(attempts.conclusion, if(state = 'running', null, own.conclusion)) as conclusion,
    internal.is_proposal(event, branch) as is_proposal,
    internal.is_usual_trunk(branch) as is_on_usual_trunk,
    pull_request is null and internal.is_trunk(attempts.project, event, branch) as is_trunk,
    own.content_hash = attempts.content_hash as is_mined,
    is_accounted_for, unaccounted, failures_left_out, stage_reached, tests_finished, suites_ran,
    (own.backend, own.backend_is_weak, own.gpu_arch, own.gpu_model, own.os) as own_platform,
    (shared.backend, shared.backend_is_weak, shared.gpu_arch, shared.gpu_model, shared.os) as job_platform
from chosen as attempts
left join roots on roots.project = attempts.project and child_run = run_id
left join internal.renamed_jobs on renamed_jobs.job_key = attempts.job_key
left join mined as own using (document_id)
left join internal.job_platforms as shared on shared.job_key = attempts.job_key
order by created_at, attempt, document_id;
