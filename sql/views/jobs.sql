-- One row per job attempt that has ended, passing ones too.
--
-- is_trunk: Not a pull or merge request, and on a trunk branch
-- conclusion: success, failure, timed_out, cancelled or skipped; the log's verdict where the service gave none
-- image: Container image that the job ran in: as its service states it, else as its log does
-- backend: cuda, rocm, xpu, mps, other, cpu or unknown: from its own log, else from the other logs and labels of its job
-- is_accounted_for: Whether its causes cover all that its log counts as failed; null if it neither passed nor failed
create view jobs as
with joined as (
    select
        internal.borrows_backend(own.backend, own.backend_is_weak, shared.backend, shared.backend_is_weak) as borrows,
        borrows or coalesce(own.backend, 'unknown') = shared.backend as agrees,
        document_id,
        source,
        external_id,
        project,
        url,
        job_name,
        documents.job_key,
        workflow,
        event,
        pull_request is null and internal.is_trunk(project, event, branch) as is_trunk,
        run_id,
        attempt,
        coalesce(documents.conclusion, own.conclusion) as conclusion,
        commit,
        branch,
        coalesce(runner, log_runner) as runner,
        runner_labels,
        created_at,
        duration_s,
        if(borrows, shared.backend, coalesce(own.backend, 'unknown')) as backend,
        if(borrows, shared.backend_is_weak, coalesce(own.backend_is_weak, false)) as backend_is_weak,
        coalesce(nullif(own.os, 'unknown'), if(agrees, shared.os, null), 'unknown') as os,
        coalesce(own.gpu_model, if(agrees, shared.gpu_model, null)) as gpu_model,
        coalesce(own.gpu_arch, if(agrees, shared.gpu_arch, null)) as gpu_arch,
        own.driver_version,
        own.toolkit_version,
        own.framework_version,
        log_status,
        shard,
        pull_request,
        base_commit,
        author,
        coalesce(documents.image, own.image) as image,
        stage_reached,
        tests_finished,
        case coalesce(documents.conclusion, own.conclusion)
            when 'success' then true
            when 'failure' then coalesce(own.is_accounted_for, false)
            when 'timed_out' then coalesce(own.is_accounted_for, false)
        end as is_accounted_for,
        unaccounted,
        coalesce(is_allowed_to_fail, false) as is_allowed_to_fail,
        if(borrows, shared.accelerator, coalesce(own.accelerator, if(agrees, shared.accelerator, null))) as accelerator
    from stored.documents
    left join stored.diagnoses as own using (document_id)
    left join internal.job_platforms as shared on shared.job_key = documents.job_key
    -- The rows that only keep a verdict waiting are no attempts.
    where kind = 'ci_job' and state is distinct from 'running' and (is_whole_run and documents.conclusion = 'skipped') is not true
)

select * exclude (borrows, agrees) from joined;
