-- One row per mined document of a project that has or had a text, the latest first.
select document_id, coalesce(documents.conclusion, mined.conclusion) = 'success' as has_passed, text_dropped
from stored.documents
join stored.diagnoses as mined using (document_id)
where project = $project and documents.text_id is not null
order by created_at desc nulls last, document_id;
