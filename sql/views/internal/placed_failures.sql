-- One row per stored failure, with its family and with the platform that the other logs of its job show.
create view internal.placed_failures as
with joined as (
    select
        internal.borrows_backend(own.backend, own.backend_is_weak, shared.backend, shared.backend_is_weak) as borrows,
        borrows or own.backend = shared.backend as agrees,
        failure_id,
        document_id,
        kind,
        external_id,
        thread_id,
        project,
        created_at,
        job_name,
        own.job_key,
        conclusion,
        event,
        run_id,
        commit,
        branch,
        runner,
        duration_s,
        format,
        line_start,
        line_end,
        error_line,
        repeats,
        role,
        role_reason,
        cause_failure_id,
        is_primary,
        error_type,
        message,
        frames,
        test_id,
        error_code,
        is_gpu,
        category,
        signature_id,
        coalesce(moved.family_id, grouped.family_id) as family_id,
        if(borrows, shared.backend, own.backend) as backend,
        if(borrows, shared.backend_is_weak, own.backend_is_weak) as backend_is_weak,
        coalesce(nullif(own.os, 'unknown'), if(agrees, shared.os, null), 'unknown') as os,
        coalesce(own.gpu_model, if(agrees, shared.gpu_model, null)) as gpu_model,
        coalesce(own.gpu_arch, if(agrees, shared.gpu_arch, null)) as gpu_arch,
        driver_version,
        toolkit_version,
        framework_version,
        if(borrows, list_append(platform_evidence, 'other logs of this job'), platform_evidence) as platform_evidence,
        excerpt,
        repro_command,
        seed,
        -- The columns above keep their places. Those declared since follow by themselves.
        own.* exclude (
            failure_id, document_id, content_hash, rules_hash, kind, external_id, thread_id, project, created_at,
            job_name, job_key, conclusion, event, run_id, commit, branch, runner, duration_s, format, line_start,
            line_end, error_line, repeats, role, role_reason, cause_failure_id, is_primary, error_type, message, frames,
            test_id, error_code, is_gpu, category, signature_id, backend, backend_is_weak, os, gpu_model, gpu_arch,
            driver_version, toolkit_version, framework_version, platform_evidence, excerpt, repro_command, seed, title,
            signed_from
        ) replace (
            if(borrows, shared.accelerator, coalesce(own.accelerator, if(agrees, shared.accelerator, null)))
                as accelerator
        )
    from stored.failures as own
    left join (select signature_id, family_id from internal.signature_families) as grouped using (signature_id)
    left join (select failure_id, signature_id, family_id from stored.split_failures where family_id is not null) as moved
        using (failure_id, signature_id)
    left join internal.job_platforms as shared on shared.job_key = own.job_key
)

select * exclude (borrows, agrees) from joined;
