-- One row per family that has failures: the columns of the view families that no note changes.
create view internal.family_totals as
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

from totals join identities using (family_id);
