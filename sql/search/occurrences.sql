-- One row per document that shows a family, newest first: its first cause there, else its first failure.
--
-- failures: How many of the document's failures are in the family
-- total: How many documents there are on all pages
with own as materialized (
    select document_id, created_at, arg_min(failure_id, (role <> 'cause', error_line, failure_id)) as failure_id,
        count(*) as failures
    from internal.failures_of([$family_id])
    where internal.is_within(created_at, project, $since, $until, $project)
        and internal.is_job(job_key, $job)
    group by all
),

page as materialized (
    select *, count(*) over () as total from own order by created_at desc nulls last, document_id limit $limit offset $offset
),

-- Joining by time too lets DuckDB skip the other files.
told as (
    select failure_id, role, error_line, error_type, message, test_id, backend, accelerator, gpu_model, excerpt, runner
    from internal.placed_failures as each
    semi join page on page.failure_id = each.failure_id and page.created_at is not distinct from each.created_at
)

select
    page.* exclude (failure_id), told.* exclude (failure_id), kind, external_id, project, workflow, job_name, shard, title,
    branch, commit, pull_request, url, if(text_dropped, null, text_id) as text_id
from page
join told using (failure_id)
join stored.documents using (document_id)
order by page.created_at desc nulls last, document_id;
