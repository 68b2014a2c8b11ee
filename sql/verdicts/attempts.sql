-- One row per finished job attempt that a change is compared with, oldest first.
-- Of the trunk: each job's latest $most up to the base, up to the change, and since. Of other changes: the code on
-- which one of the families was seen, the latest $most_elsewhere since the trunk last ran the job, and as many of
-- $branches.
-- A pass that was guessed from a log counts only in a set that its owner declared complete.
--
-- pushed_at: For the trunk, when any of its jobs first tested that commit
-- failed_in: The step and category of each of its causes that says why it failed
with recent_failures as materialized (
    select document_id, job_key, coalesce(commit, run_id, document_id) as code, family_id, role, step, category, confidence
    from internal.placed_failures
    where project = $project and created_at >= $since and created_at < $at and kind = 'ci_job'
        and (coalesce(job_name, '') in (select unnest($names::varchar[]))
            or family_id in (select unnest($infrastructure::varchar[])))
),

seen as (select distinct job_key, code from recent_failures where family_id in (select unnest($families::varchar[]))),

explained as (
    select document_id, list(distinct (step, category)) as failed_in
    from recent_failures
    where role = 'cause' and category <> 'unexplained' and confidence is distinct from 'status_only'
    group by document_id
),

in_window as not materialized (
    select
        *,
        internal.is_proposal(event, branch) as is_proposal,
        pull_request is null and not is_proposal
            and (branch is null or internal.branch_name(branch) is not distinct from $trunk) as is_trunk
    from stored.documents
    where kind = 'ci_job' and project = $project and created_at >= $since and created_at < $at
),

pushes as (select commit, min(created_at) as pushed_at from in_window where is_trunk group by commit),

recent as (
    select
        in_window.*,
        lasting_key,
        code is not null as has_family,
        not is_trunk and coalesce(list_contains($branches::varchar[], internal.branch_name(branch)), false) as is_near
    from in_window
    left join internal.renamed_jobs using (job_key)
    left join seen on seen.job_key is not distinct from in_window.job_key and code = coalesce(commit, run_id, document_id)
    where (has_family or coalesce(job_name, '') in (select unnest($names::varchar[])))
        and state is distinct from 'running'
),

chosen as materialized (
    from recent
    qualify starts_with(commit, $base)
        or row_number() over (
            partition by coalesce(lasting_key, job_key), is_trunk, is_trunk or has_family, is_near,
                created_at <= $base_at::timestamptz, created_at <= $started_at
            order by created_at desc, document_id
        ) <= case
            when is_trunk or has_family then $most
            when is_near or created_at >= coalesce(
                max(if(is_trunk and created_at between $lately and $started_at, created_at, null))
                    over (partition by coalesce(lasting_key, job_key)),
                $since
            ) then $most_elsewhere
        end
),

finished as (
    select
        document_id, external_id, url, project, chosen.job_key, job_name, workflow, shard, runner_labels, created_at,
        duration_s, attempt, event, run_id, commit, branch, pull_request, author, base_commit, target_branch,
        lasting_key, is_proposal, is_trunk,
        if(is_trunk, pushed_at, null) as pushed_at,
        coalesce(runner, log_runner) as runner,
        coalesce(chosen.conclusion, if(own.conclusion <> 'success' or in_complete_set, own.conclusion, null)) as conclusion,
        is_accounted_for and failed_in is not null as is_accounted_for,
        stage_reached, tests_finished, suites_ran, failed_in,
        (own.backend, own.backend_is_weak, own.gpu_arch, own.gpu_model, own.os) as own_platform,
        (shared.backend, shared.backend_is_weak, shared.gpu_arch, shared.gpu_model, shared.os) as job_platform
    from chosen
    left join (from stored.diagnoses where document_at >= $since and document_at < $at) as own using (document_id)
    left join pushes using (commit)
    left join explained using (document_id)
    left join internal.job_platforms as shared on shared.job_key = chosen.job_key
)

from finished where conclusion in ('success', 'failure', 'timed_out') order by created_at, attempt, document_id;
