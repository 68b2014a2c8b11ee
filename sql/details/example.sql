-- One row per failure in $failures, with its document's address and the repository that its project's issues go in.
--
-- $times: The created_at of each, by which DuckDB skips the other files
with own as materialized (
    from internal.placed_failures
    semi join (select unnest($failures::varchar[]) as wanted_id, unnest($times::timestamptz[]) as wanted_at)
        on wanted_id = failure_id and wanted_at is not distinct from created_at
)

select
    failure_id, document_id, kind, project, external_id, created_at, job_name, runner, url, document_title, role,
    role_reason, error_line, error_type, message, frames, test_id, excerpt, backend, accelerator, gpu_model, gpu_arch,
    os, platform_evidence, repro_command, commit, seed, driver_version, toolkit_version, framework_version, step,
    coalesce(documents.image, diagnoses.image) as image,
    coalesce(tracker_url, internal.repository_url(url)) as repository_url
from own
left join (
    select document_id, url, image, title as document_title
    from stored.documents
    semi join own on own.document_id = documents.document_id and own.created_at is not distinct from documents.created_at
) as documents using (document_id)
left join (select document_id, image from stored.diagnoses semi join own using (document_id)) as diagnoses using (document_id)
left join (
    select project, mode(internal.repository_url(url)) as tracker_url from stored.documents
    where kind = 'report' and project in (select project from own)
    group by project
) using (project);
