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
left join (select text_id, text from stored.texts) as texts on texts.text_id = if(text_dropped, null, documents.text_id);
