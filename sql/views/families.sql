-- One row per live family. Muted families and those of wrappers, victims and survived failures are here too.
--
-- title: What broke and where; a person's title if it has one
-- category: Kind of error of most of its failures
-- error_code: Decoded identity of most of its failures, such as runtime:901
-- is_gpu: Whether its error comes from the GPU stack
-- first_seen: Its first incident, or its first failure if it has no incident (UTC)
-- last_seen: Its latest incident, or its latest failure if it has no incident (UTC)
-- incidents: Failed job attempts and threads that have it as a cause
-- failed_jobs: Incidents that are job attempts
-- reports: Incidents that are threads in a tracker, list or forum
-- failures: Its rows in failures, in any role
-- backends: The backends that it was seen on
create view families as
select
    family_id,
    title,
    category,
    error_code,
    is_gpu,
    first_seen,
    last_seen,
    failed_jobs + reports as incidents,
    failed_jobs,
    reports,
    failures,
    backends,
    is_muted,
    owner,
    tickets
from internal.family_totals
join internal.family_notes using (family_id);
