-- One row per kind of document, job, source and branch: how many documents, and from when to when.
-- Many tables need only this much. branch is null for a pull request's jobs, which would each make a row.
-- A date far ahead is a mistake: newest_credible_at and newest_past_at leave such out.
create view internal.job_spans as
select
    project,
    kind,
    source,
    job_key,
    workflow,
    job_name,
    shard,
    event,
    pull_request is null as is_own,
    if(pull_request is null, branch, null) as branch,
    count(*) as documents,
    count(*) - count(created_at) as undated,
    count_if(text_dropped) as texts_dropped,
    min(created_at) as oldest_at,
    max(created_at) as newest_at,
    max(if(epoch(created_at) < epoch(stored_at) + 366 * 86400, created_at, null)) as newest_credible_at,
    max(if(created_at <= now(), created_at, null)) as newest_past_at
from stored.documents
group by all;
