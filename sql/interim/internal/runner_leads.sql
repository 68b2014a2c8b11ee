-- One row per project, family and machine worth a close look: over all time, it has more than its share of the hits.
-- tests is the number of runners times families in the project. The bar is ten times lower than the final one.
create view internal.runner_leads as
with work as (from internal.machine_totals semi join (from internal.job_totals where has_rates) using (job)),

machine_hits as materialized (
    select project, family_id, pool, machine, count(distinct code) as hits
    from internal.hits
    join (select distinct job, pool from work) using (job)
    where machine is not null and not is_picked
    group by all
),

candidates as materialized (
    select project, family_id, machine, sum(hits)::bigint as hits from machine_hits group by all having sum(hits) >= 3
),

pool_hits as materialized (select project, family_id, pool, sum(hits) as hits from machine_hits group by all),

shares as materialized (
    select project, pool, machine, sum(attempts) / sum(sum(attempts)) over (partition by pool) as share
    from work
    group by project, pool, machine
),

-- Left joins keep this order. From the pools' side, every family would be paired with every machine.
expectations as (
    select project, family_id, machine, sum(pool_hits.hits)::bigint as all_hits, sum(pool_hits.hits * share) as expected
    from candidates
    left join shares using (project, machine)
    left join pool_hits using (project, family_id, pool)
    group by project, family_id, machine
),

tests as (
    select project, machines * family_count as tests
    from (
        select project, count(*) as machines
        from (select project from work group by project, machine having sum(attempts) >= 3)
        group by project
    )
    join (
        select project, count(*) as family_count
        from (select project from pool_hits group by project, family_id having sum(hits) >= 3)
        group by project
    ) using (project)
)

select project, family_id, machine, tests
from candidates
join expectations using (project, family_id, machine)
join tests using (project)
where if(hits > expected + 1e-6, tests * internal.binomial_tail(hits, all_hits, expected / all_hits) <= 0.5, false);
