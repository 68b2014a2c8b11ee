-- One row per family, backend and document that has it as a cause. Ids are hashed, because there can be millions.
-- line is a job on a branch, and code is what the attempt tested. stage and suite say where the family struck.
create view internal.hits as
select
    family_id,
    hash(document_id) as document,
    backend,
    min(gpu_arch) as gpu_arch,
    min(gpu_model) as gpu_model,
    min(os) as os,
    min(accelerator) as accelerator,
    any_value(hash(thread_id)) as incident,
    any_value(project) as project,
    any_value(job) as job,
    any_value(hash(job, branch)) as line,
    any_value(internal.code_of(commit, base_commit, document_id)) as code,
    any_value(hash(runner)) filter (runner is not null) as machine,
    any_value(run_id) as run_id,
    any_value(attempt) as attempt,
    any_value(created_at) as created_at,
    any_value(duration_s) as duration_s,
    bool_or(kind = 'ci_job' and pull_request is null and internal.is_trunk(project, event, branch)) as is_trunk,
    bool_or(gap_in is not null and kind = 'ci_job') as is_picked,
    bool_or(is_unaccounted is not null) as is_unaccounted,
    bool_or(is_primary) as is_primary,
    bool_or(is_gpu) as is_gpu_error,
    bool_or(kind = 'ci_job' or not backend_is_weak) as is_sure,
    bool_and(confidence is not distinct from 'status_only') as is_status_only,
    -- Of several stages, test wins: it sorts last.
    max(coalesce(stage, if(test_id is null, null, 'test'))) as stage,
    min(suite) as suite
from internal.causes
left join (select project as gap_in, since as gap_from, until as gap_to from internal.missing_passes)
    on gap_in = project and created_at >= gap_from and created_at < gap_to
left join (select document_id, true as is_unaccounted from stored.diagnoses where is_accounted_for is not true)
    using (document_id)
group by all;
