-- One row per error, test or step, and role: the job attempts that had it, since $since.
-- Only the families and tests that are asked about, in jobs of the given names; infrastructure's in any job.
--
-- role: may_have_failed for an error that nothing proves to be survived, which is no sign of a flake
-- frames: Only the innermost two
-- places: Each attempt's document, with the error's line in it and how often it is there
with found as (
    select
        family_id, signature_id, test_id, step, category, is_gpu, error_type,
        if(may_have_failed, 'may_have_failed', role) as role,
        left(message, $message_chars) as message, frames[:2] as frames,
        list((document_id, error_line, repeats)) as places
    from internal.placed_failures
    where project = $project and created_at >= $since and created_at < $at and kind = 'ci_job'
        and family_id is not null
        and (coalesce(job_name, '') in (select unnest($names::varchar[]))
            or family_id in (select unnest($infrastructure::varchar[])))
        and (family_id in (select unnest($families::varchar[])) or test_id in (select unnest($tests::varchar[])))
    group by all
)

select found.*, template from found left join stored.signatures using (signature_id);
