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
with pools as materialized (
    select job_key, hash(backend, os, gpu_model, gpu_arch) as hardware from stored.job_labels
),

work as materialized (
    select
        project,
        runner,
        hash(project, job_name, hardware, internal.week_of(created_at)) as shift,
        count(*) as attempts,
        bool_or(not failed) as passes
    from internal.attempts
    left join pools using (job_key)
    where runner is not null
    group by all
),

shifts as (select shift, sum(attempts) as shift_attempts from work group by shift having count(*) > 1),

hits as materialized (
    select
        project,
        family_id,
        runner,
        hash(project, job_name, hardware, internal.week_of(created_at)) as shift,
        count(distinct document_id) as failed_jobs,
        -- A retry of a bad commit on the same runner is no further evidence against the runner.
        count(distinct coalesce(commit, document_id)) as hits,
        min(created_at) as first_seen,
        max(created_at) as last_seen
    from internal.causes
    left join pools using (job_key)
    where runner is not null and kind = 'ci_job'
    group by all
),

shift_hits as materialized (
    select project, family_id, shift, shift_attempts, sum(hits) as shift_hits, sum(failed_jobs) as shift_failed
    from hits
    join shifts using (shift)
    group by all
),

candidates as materialized (
    select
        project,
        family_id,
        runner,
        sum(hits)::bigint as hits,
        sum(failed_jobs)::bigint as failed_jobs,
        min(first_seen) as first_seen,
        max(last_seen) as last_seen
    from hits
    semi join shifts using (shift)
    group by all
    having sum(hits) >= 3
),

expectations as (
    select
        project,
        family_id,
        runner,
        sum(attempts)::bigint as total_jobs,
        sum(shift_hits)::bigint as all_hits,
        sum(shift_hits * attempts / shift_attempts) as expected,
        sum(attempts * (shift_failed - coalesce(hits.failed_jobs, 0)) / (shift_attempts - attempts)) as peer_expected
    from candidates
    join work using (project, runner)
    join shift_hits using (project, family_id, shift)
    left join hits using (project, family_id, runner, shift)
    group by all
),

tests as (
    select project, runners * families as tests
    from (
        select project, count(*) filter (attempts >= 3) as runners
        from (select project, runner, sum(attempts) as attempts, bool_or(passes) as passes from work group by all)
        group by project
        having bool_or(passes)
    )
    join (
        select project, count(*) filter (hits >= 3) as families
        from (select project, family_id, sum(shift_hits) as hits from shift_hits group by all)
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
    round(peer_expected / total_jobs, 9) as peer_rate,
    -- Each of the family's hits falls on the runner by its share of the attempts. A binomial with the mean of those
    -- shares has a heavier tail than the exact distribution, so this errs towards clearing the runner.
    least(1, tests * internal.binomial_tail(hits, all_hits, round(expected / all_hits, 9))) as p_value,
    first_seen,
    last_seen
from candidates
join expectations using (project, family_id, runner)
join tests using (project)
where failed_jobs >= 3 * peer_expected and hits > expected and p_value <= 0.05;
