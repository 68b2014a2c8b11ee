-- One row per document that a person may mean: by its id or the start of that, its service's id, or its address.
select document_id, project, external_id
from stored.documents
where $typed in (document_id, external_id, url) or (length($typed) >= 4 and starts_with(document_id, lower($typed)))
qualify rank() over (order by document_id = $typed desc, $typed = external_id desc) = 1
order by project, document_id;
