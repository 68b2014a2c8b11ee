-- The stored documents, with the log's verdict for a job that came with no conclusion; without one, it is left out.
-- Only those jobs are joined to their diagnosis, because a lake can hold millions.
create view internal.concluded as
from stored.documents where kind = 'report'
union all
from stored.documents where kind = 'ci_job' and conclusion is not null
union all
select documents.* replace (diagnoses.conclusion as conclusion)
from stored.diagnoses
join (from stored.documents where conclusion is null and if(kind = 'ci_job', text_id is not null, false)) as documents
    using (document_id);
