-- One row per week with a finished job or a reported failure, the latest first.
-- stamp changes with the totals of the week or an earlier one, with its families' names, owners and tickets, and with
-- the failures that have no date.
with totals as (
    select
        week,
        bool_and(is_partial) as is_partial,
        sum(total_jobs)::bigint as total_jobs,
        sum(failed_jobs)::bigint as failed_jobs,
        sum(reports)::bigint as reports,
        sum(hash(week, project, is_partial, total_jobs, failed_jobs, unexplained_jobs, reports)) as digest
    from project_weeks
    group by week
    having sum(total_jobs + reports) > 0
),

named as (
    select week, sum(hash(family_id, failures, title, owner, tickets, is_muted, resolved_at)) as digest
    from internal.failure_weeks
    join internal.family_notes using (family_id)
    group by week
)

select
    totals.* exclude (digest),
    hash(sum(totals.digest) over (order by week), named.digest, (select digest from named where week is null))::varchar
        as stamp
from totals
left join named using (week)
order by week desc;
