-- One row: what the lake holds, and what is left to mine. mined_by counts the documents with text by their rules.
create view internal.lake_totals as
select *
from (
    select
        coalesce(sum(documents), 0)::bigint as documents,
        coalesce(sum(documents) filter (kind = 'ci_job'), 0)::bigint as jobs,
        (select count(distinct thread_id) from stored.documents where kind = 'report') as threads,
        coalesce(sum(undated), 0)::bigint as undated,
        min(oldest_at) as oldest_at,
        max(newest_at) as newest_at,
        coalesce(sum(texts_dropped), 0)::bigint as texts_dropped
    from internal.job_spans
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
    select coalesce(map_from_entries(list((log_status, attempts) order by log_status)), map {}) as failed_job_logs
    from (
        select log_status, sum(attempts)::ubigint as attempts
        from internal.attempt_weeks
        where failed and log_status is not null
        group by all
    )
);
