-- One row per finished job attempt: one that passed, failed or timed out. A lane is as in internal.causes.
-- Only attempts that came with no conclusion are joined to their diagnosis, because a lake can hold millions.
create view internal.attempts as
with concluded as (
    select * from stored.documents where conclusion in ('success', 'failure', 'timed_out') and kind = 'ci_job'
    union all
    select documents.* replace (diagnoses.conclusion as conclusion)
    from stored.documents
    join stored.diagnoses using (document_id)
    where documents.conclusion is null
        and kind = 'ci_job'
        and diagnoses.conclusion in ('success', 'failure', 'timed_out')
)

select *, coalesce(job_key, project) as lane, conclusion <> 'success' as failed from concluded;
