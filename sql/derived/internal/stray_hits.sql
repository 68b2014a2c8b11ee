-- One row per family and attempt that had it without getting as far as it usually strikes, as when it stops its own
-- suite. Such an attempt was exposed, though internal.is_exposed says otherwise.
create view internal.stray_hits as
-- The diagnoses' lists of suites are too large to hold in a join, so they are only streamed past the hits.
with aimed as materialized (
    select family_id, document, targets.stage, targets.suite
    from internal.hits
    join internal.targets using (family_id, job)
)

select distinct family_id, document
from stored.diagnoses
join aimed on document = hash(document_id)
where coalesce(stage_reached is not null or suites_ran is not null, false)
    and not internal.is_exposed(true, stage_reached, tests_finished, suites_ran, aimed.stage, aimed.suite);
