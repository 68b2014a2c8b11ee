-- One row per failed job whose causes do not cover all that its log counts as failed.
create view internal.unaccounted_jobs as
select document_id, unaccounted
from stored.diagnoses
where is_accounted_for is not true and conclusion is distinct from 'success';
