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
with marked as (
    select *, internal.is_incident(role, kind, conclusion) as counts
    from internal.placed_failures
    where family_id is not null
),

totals as (
    select
        family_id,
        bool_or(is_gpu) as is_gpu,
        coalesce(min(created_at) filter (counts), min(created_at)) as first_seen,
        coalesce(max(created_at) filter (counts), max(created_at)) as last_seen,
        count(distinct thread_id) filter (counts and kind = 'ci_job') as failed_jobs,
        count(distinct thread_id) filter (counts and kind = 'report') as reports,
        count(*) as failures,
        list_sort(list(distinct backend)) as backends
    from marked
    group by family_id
),

identities as (
    select
        family_id,
        arg_max(category, (failures, category)) as category,
        arg_max(error_code, (failures, error_code)) as error_code
    from (select family_id, category, error_code, count(*) as failures from internal.placed_failures group by all)
    group by family_id
)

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
from totals
join identities using (family_id)
join internal.family_notes using (family_id);
