-- One row: what the lake holds, and what is left to mine. mined_by counts the documents with text by their rules.
create view internal.lake_totals as
select *
from (
    select
        count(*) as documents,
        count(*) filter (kind = 'ci_job') as jobs,
        count(distinct if(kind = 'report', thread_id, null)) as threads,
        count(*) filter (created_at is null) as undated,
        min(created_at) as oldest_at,
        max(created_at) as newest_at,
        count(*) filter (text_dropped) as texts_dropped
    from stored.documents
), (
    select
        coalesce(sum(attempts) filter (failed), 0)::bigint as failed_jobs,
        coalesce(sum(attempts) filter (not failed), 0)::bigint as passed_jobs
    from internal.attempt_weeks
), (
    select
        count(*) filter (mined.content_hash is distinct from documents.content_hash) as unmined,
        coalesce(histogram(rules_hash) filter (mined.content_hash = documents.content_hash and not text_dropped), map {})
            as mined_by,
        coalesce(sum(failures_left_out), 0)::bigint as failures_left_out
    from (from stored.documents where text_id is not null or conclusion in ('failure', 'timed_out')) as documents
    left join stored.diagnoses as mined using (document_id)
), (
    select
        count(*) as failures,
        count(distinct family_id) as families,
        count(*) filter (family_id is null) as ungrouped,
        count(*) filter (is_primary and category = 'unexplained' and internal.is_incident(role, kind, conclusion))
            as unexplained_jobs
    from internal.placed_failures
), (
    select count(distinct family_id) as ranked_families from internal.sightings
), (
    select coalesce(histogram(log_status), map {}) as failed_job_logs from internal.diagnosed('internal.placed_jobs') where failed
);
