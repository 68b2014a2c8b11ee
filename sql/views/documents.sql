-- One row per description, comment, post, mail, file or job attempt.
--
-- text: The text as it arrived, with secrets redacted; null where there is none or retention has removed it
create view documents as
select
    document_id,
    source,
    kind,
    external_id,
    thread_id,
    project,
    url,
    title,
    created_at,
    labels,
    state,
    resolution,
    duplicate_of,
    text_bytes,
    stored_at,
    texts.text
from stored.documents
-- Grouped by its key, so that DuckDB reads no text for a query that does not ask for it.
left join (select text_id, any_value(text) as text from stored.texts group by text_id) as texts
    on texts.text_id = case when not text_dropped then documents.text_id end;
