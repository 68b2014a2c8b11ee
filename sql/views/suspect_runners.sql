-- One row per runner and family that it has far more than its peers: the other runners of the same job name, on
-- the same hardware by their labels, in the same week. Only projects with passing jobs can tell.
--
-- failed_jobs: The runner's attempts that failed with the family, in weeks and jobs where it had peers
-- total_jobs: Its finished attempts in those jobs, in the weeks in which anyone hit the family
-- rate: failed_jobs over total_jobs
-- peer_rate: The rate of its peers over the same jobs and weeks
-- p_value: The chance of so uneven a spread, times the number of runners and families tested
-- first_seen: Its first failure with the family (UTC)
-- last_seen: Its latest failure with the family (UTC)
create view suspect_runners as
-- A shift is one job name on one kind of hardware in one week. Keys are hashed, because there can be millions.
with pools as materialized (
    select job_key, hash(backend, os, gpu_model, gpu_arch) as hardware from stored.job_labels
),

work as materialized (
    select
        project,
        hash(runner) as runner_id,
        hash(project, job_name, hardware, internal.week_of(created_at)) as shift,
        count(*) as attempts,
        bool_or(not failed) as passes
    from internal.attempts
    left join pools using (job_key)
    where runner is not null
    group by all
),

shifts as materialized (
    select shift, sum(attempts)::bigint as shift_attempts, list({'id': runner_id, 'attempts': attempts}) as crew
    from work
    group by shift
    having count(*) > 1
),

hits as materialized (
    select
        project,
        family_id,
        runner,
        hash(project, family_id) as family,
        hash(runner) as runner_id,
        hash(project, job_name, hardware, internal.week_of(created_at)) as shift,
        count(distinct hash(document_id)) as failed_jobs,
        -- A retry of a bad commit on the same runner is no further evidence against the runner.
        count(distinct hash(coalesce(commit, document_id))) as hits,
        min(created_at) as first_seen,
        max(created_at) as last_seen
    from internal.causes
    left join pools using (job_key)
    where if(kind = 'ci_job', runner is not null, false)
    group by all
),

candidates as materialized (
    select
        project,
        family_id,
        runner,
        family,
        runner_id,
        sum(hits)::bigint as hits,
        sum(failed_jobs)::bigint as failed_jobs,
        sum(attempts * failed_jobs / (shift_attempts - attempts)) as own_part,
        min(first_seen) as first_seen,
        max(last_seen) as last_seen
    from hits
    join (select shift, runner_id, attempts, shift_attempts from work join shifts using (shift)) using (shift, runner_id)
    group by all
    having sum(hits) >= 3
),

shift_hits as materialized (
    select project, family, shift, sum(hits)::bigint as shift_hits, sum(failed_jobs)::bigint as shift_failed
    from hits
    semi join shifts using (shift)
    group by all
),

expectations as (
    select
        family,
        member.id as runner_id,
        sum(member.attempts)::bigint as total_jobs,
        sum(shift_hits)::bigint as all_hits,
        sum(shift_hits * member.attempts / shift_attempts) as expected,
        sum(shift_failed * member.attempts / (shift_attempts - member.attempts)) as whole
    from (
        select family, shift_hits, shift_failed, shift_attempts, unnest(crew) as member
        from (from shift_hits semi join candidates using (family))
        join shifts using (shift)
    )
    group by all
),

tests as (
    select project, runners * families as tests
    from (
        select project, count(*) filter (attempts >= 3) as runners
        from (select project, runner_id, sum(attempts) as attempts, bool_or(passes) as passes from work group by all)
        group by project
        having bool_or(passes)
    )
    join (
        select project, count(*) filter (hits >= 3) as families
        from (select project, family, sum(shift_hits) as hits from shift_hits group by all)
        group by project
    ) using (project)
)

select
    project,
    runner,
    family_id,
    failed_jobs,
    total_jobs,
    failed_jobs / total_jobs as rate,
    abs(round((whole - own_part) / total_jobs, 9)) as peer_rate,
    -- Each of the family's hits falls on the runner by its share of the attempts. A binomial with the mean of those
    -- shares has a heavier tail than the exact distribution, so this errs towards clearing the runner.
    tests * internal.binomial_tail(hits, all_hits, round(expected / all_hits, 9)) as p_value,
    first_seen,
    last_seen
from candidates
join expectations using (family, runner_id)
join tests using (project)
where if(rate >= 3 * peer_rate and hits > expected, p_value <= 0.05, false);
