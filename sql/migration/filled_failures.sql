-- The failures in format 3. Those of format 1 had no title of their own, and take their signature's.
select failures.* replace (coalesce(failures.title, signatures.title, '') as title)
from stored.failures
left join stored.signatures using (signature_id)
order by created_at, document_id, failure_id;
