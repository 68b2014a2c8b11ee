-- One row per cause and victim of the given jobs, and per other error that may have failed them; the primary cause comes first.
select
    document_id, failure_id, cause_failure_id, role, family_id, signatures.title, template, category, is_gpu,
    error_type, message, error_line, frames, repeats, test_id, step, stage, suite, confidence,
    coalesce(len(signature_frames) > 0, false) as has_call_site, format
from internal.placed_failures
left join stored.signatures using (signature_id)
where (created_at is null or created_at between $first and $last)
    and (role in ('cause', 'victim') or may_have_failed)
    and document_id in (select unnest($document_ids::varchar[]))
order by not is_primary, error_line, failure_id;
