-- One row per runner and family that it has far more than its peers: the other runners of the same job, on the same
-- hardware by their labels, in the same week. Only exposed attempts count, and only projects with rates can tell.
-- A peer that fails the same test, or with the same message, counts as having had the family.
--
-- failed_jobs: The runner's attempts that failed with the family, in weeks and jobs where it had peers
-- total_jobs: Its exposed attempts in those jobs, in the weeks in which anyone hit the family
-- rate: failed_jobs over total_jobs
-- peer_rate: The rate of its peers over the same jobs and weeks
-- p_value: The chance of so uneven a spread, times the number of runners and families tested
-- first_seen: Its first failure with the family (UTC)
-- last_seen: Its latest failure with the family (UTC)
create view suspect_runners as
with leads as (from internal.runner_leads),

pools as (select job, min(pool) as pool from internal.machine_totals group by job),

-- The tests and messages that a third or more of a lead's hits have.
marks as materialized (
    select project, family_id, machine, mark
    from (
        select project, family_id, hash(runner) as machine, document_id, unnest([test_id, nullif(message, '')]) as mark
        from internal.causes
        semi join leads using (project, family_id)
    )
    semi join leads using (project, family_id, machine)
    where mark is not null
    group by project, family_id, machine, mark
    qualify 3 * count(distinct document_id)
        >= max(count(distinct document_id)) over (partition by project, family_id, machine)
),

sightings as materialized (
    select family_id, leads.machine as suspect, job, document, code, created_at
    from internal.hits
    join leads using (project, family_id)
    union
    select marks.family_id, machine, job, hash(document_id), internal.code_of(commit, base_commit, document_id),
        created_at
    from (
        select project, job, document_id, commit, base_commit, created_at, runner, unnest([test_id, message]) as mark
        from internal.causes
        where job is not null and (test_id in (select mark from marks) or message in (select mark from marks))
    )
    join marks using (project, mark)
    where hash(runner) <> machine
),

-- Each job of a pool, in each week in which anyone there had the family.
rounds as materialized (
    select family_id, suspect, pool, week, job, stage, suite
    from (select distinct family_id, suspect, pool, internal.week_of(created_at) as week
        from sightings join pools using (job))
    join pools using (pool)
    join (
        select family_id, unnest(arg_max({'stage': stage, 'suite': suite}, (hits, job)))
        from internal.targets
        group by family_id
    ) using (family_id)
),

trials as (
    select project, family_id, suspect, pool, week, hash(runner) as machine, runner, code, created_at
    from (
        select *, hash(document_id) as document, internal.week_of(created_at) as week
        from internal.attempts
        where runner is not null and not is_picked
    )
    join rounds using (job, week)
    left join (select family_id, suspect, document, code from sightings) using (family_id, suspect, document)
    where code is not null
        or internal.is_exposed(failed, stage_reached, tests_finished, suites_ran, stage, suite) is not false
),

compared as (
    select
        project,
        family_id,
        suspect,
        min(runner) filter (machine = suspect) as runner,
        count(*) filter (machine = suspect) as own,
        count(*) - own as peers,
        count(code) filter (machine = suspect) as own_failed,
        count(code) - own_failed as peers_failed,
        -- A retry of a bad commit on the same runner is no further evidence against the runner.
        count(distinct code) filter (machine = suspect) as own_hits,
        count(distinct hash(machine, code)) filter (code is not null) as all_hits,
        min(created_at) filter (machine = suspect and code is not null) as first_seen,
        max(created_at) filter (machine = suspect and code is not null) as last_seen
    from trials
    group by project, family_id, suspect, pool, week
),

totals as (
    select
        project,
        family_id,
        suspect as machine,
        min(runner) as runner,
        sum(own_failed)::bigint as failed_jobs,
        sum(own)::bigint as total_jobs,
        round(sum(own * peers_failed / peers) / sum(own), 9) as peer_rate,
        sum(own_hits)::bigint as hits,
        sum(all_hits)::bigint as pool_hits,
        sum(all_hits * own / (own + peers)) as expected,
        min(first_seen) as first_seen,
        max(last_seen) as last_seen
    from compared
    where own > 0 and peers > 0
    group by all
)

select
    project,
    runner,
    family_id,
    failed_jobs,
    total_jobs,
    failed_jobs / total_jobs as rate,
    peer_rate,
    -- Each of the family's hits falls on the runner by its share of the attempts. A binomial with the mean of those
    -- shares has a heavier tail than the exact distribution, so this errs towards clearing the runner.
    tests * internal.binomial_tail(hits, pool_hits, round(expected / pool_hits, 9)) as p_value,
    first_seen,
    last_seen
from totals
join leads using (project, family_id, machine)
where if(hits >= 3 and rate >= 3 * peer_rate and hits > expected, p_value <= 0.05, false);
