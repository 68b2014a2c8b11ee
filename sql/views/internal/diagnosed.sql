-- The attempts in a table of internal.placed_jobs that failed or have a log, each with how far it got, and whether
-- every failure of it is accounted for: only such an attempt can show that a family is absent.
-- Pick the jobs first: the join with their diagnoses is most of the cost.
create macro internal.diagnosed(jobs) as table
select
    placed.* replace (coalesce(placed.conclusion, diagnoses.conclusion) as conclusion),
    coalesce(placed.conclusion, diagnoses.conclusion) <> 'success' as failed,
    not failed or coalesce(is_accounted_for, false) as is_accounted_for,
    stage_reached,
    tests_finished,
    suites_ran,
    backend as log_backend,
    backend_is_weak as log_backend_is_weak
from (from query_table(jobs) where if(text_id is null, conclusion in ('failure', 'timed_out'), true)) as placed
-- The time lets DuckDB skip the other files.
left join stored.diagnoses on diagnoses.document_id = placed.document_id and document_at is not distinct from created_at
where internal.is_finished(kind, coalesce(
    placed.conclusion,
    if(diagnoses.conclusion <> 'success' or in_complete_set, diagnoses.conclusion, null)
));
