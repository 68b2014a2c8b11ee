-- One row per document to mine among those in `candidates`, in the order of storing. With $redo, mined ones too.
with found as (
    select document_id, count(*) as failure_count, min(content_hash) as content_hash, min(rules_hash) as rules_hash
    from stored.failures
    semi join candidates using (document_id)
    group by document_id
)

select epoch_us(documents.stored_at) as time, document_id, text_bytes
from candidates as documents
left join stored.diagnoses as mined using (document_id)
left join found using (document_id)
where (
    documents.text_id is not null or documents.conclusion in ('failure', 'timed_out')
    or mined.content_hash is not null or found.content_hash is not null
) and (
    ($redo and not text_dropped)
    or mined.content_hash is distinct from documents.content_hash
    or mined.lessons = 'outdated'
    or mined.failure_count <> coalesce(found.failure_count, 0)
    or found.content_hash <> documents.content_hash
    or found.rules_hash <> mined.rules_hash
)
order by all;
