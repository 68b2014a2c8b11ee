-- One row per job: why its runners cannot be compared (no_runners, no_passes or no_peers), or null if they can.
create view internal.runner_evidence as
select
    project,
    job,
    case when machines is null then 'no_runners' when not has_rates then 'no_passes' when machines < 2
        then 'no_peers' end
        as lacks
from internal.job_totals
left join (
    select job, max(machines) as machines
    from (select distinct job, pool from internal.machine_totals)
    join (
        select pool, count(*) filter (attempts >= 3) as machines
        from (select pool, sum(attempts) as attempts from internal.machine_totals group by pool, machine)
        group by pool
    ) using (pool)
    group by job
) using (job);
