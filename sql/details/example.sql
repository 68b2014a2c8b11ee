-- The one failure with this id, with its document's address and the repository that its project's issues go in.
with own as materialized (from internal.placed_failures where failure_id = $failure)

select
    failure_id, document_id, kind, own.project, own.external_id, own.created_at, job_name, runner, url, role,
    role_reason, error_line, error_type, message, frames, test_id, excerpt, backend, gpu_model, gpu_arch, os,
    platform_evidence, repro_command, commit, seed, driver_version, toolkit_version, framework_version, step,
    coalesce(documents.image, diagnoses.image) as image,
    coalesce(
        (
            select mode(internal.repository_url(url)) from stored.documents
            where kind = 'report' and project = (select project from own)
        ),
        internal.repository_url(url)
    ) as repository_url
from own
left join (select document_id, url, image from stored.documents) as documents using (document_id)
left join (select document_id, image from stored.diagnoses) as diagnoses using (document_id);
