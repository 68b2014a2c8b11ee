-- One row per family, job and commit that failed with it and ran again, as far as the family strikes.
-- It went away if a retry was exposed, is accounted for and did not have it: on the same machine, or only on another.
-- A pass beside an attempt that had it again counts only if it is known to be the same machine's.
create view internal.retries as
-- Picked out first, or the join below would hold every attempt in memory.
with on_bad_code as materialized (
    select placed_jobs.*
    from internal.placed_jobs
    -- Through a list, or DuckDB would take the jobs for the smaller side.
    semi join (
        select unnest(list({'bad_code': hash(job, code), 'hit': document})) as bad from internal.hits
    ) on bad.bad_code = hash(job, internal.code_of(commit, base_commit, document_id)) and bad.hit <> hash(document_id)
    where job_key is not null
),

tried as (
    select
        job,
        internal.code_of(commit, base_commit, document_id) as code,
        hash(document_id) as document,
        if(runner is null, null, hash(runner)) as machine,
        run_id,
        attempt,
        created_at,
        is_accounted_for,
        failed,
        stage_reached,
        tests_finished,
        suites_ran
    from internal.attempts_among('on_bad_code')
),

reruns as materialized (
    select
        family_id,
        hits.project,
        hits.job,
        code,
        hits.machine,
        later.document,
        hash(later.run_id, later.attempt, if(later.run_id is null, later.created_at, null)) as run,
        hits.machine <> later.machine as is_elsewhere,
        internal.is_exposed(failed, stage_reached, tests_finished, suites_ran, stage, suite) and is_accounted_for as is_exposed
    from tried as later
    join internal.hits using (job, code)
    where internal.is_retry(
        hits.run_id, hits.attempt, hits.created_at, hits.duration_s, later.run_id, later.attempt, later.created_at
    )
)

select
    family_id,
    project,
    job,
    code,
    min(machine) as machine,
    bool_or(not had_it and not coalesce(is_elsewhere, run_had_it)) as went_away,
    bool_or(not run_had_it) and not went_away as went_away_elsewhere
from (
    select
        reruns.*,
        again.document is not null as had_it,
        bool_or(had_it) over (partition by family_id, job, code, run) as run_had_it
    from reruns
    left join (select family_id, document from internal.hits) as again using (family_id, document)
)
where had_it or is_exposed and hash(family_id, document) not in (select hash(family_id, document) from internal.blind_spots)
group by family_id, project, job, code;
