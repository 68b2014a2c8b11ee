-- One row per family and job where it was seen: the stage and suite in which it most often strikes there.
-- target is a hash of the job, stage and suite.
create view internal.targets as
select *, hash(job, stage, suite) as target
from (
    select family_id, job, unnest(arg_max({'stage': stage, 'suite': suite}, (hits, stage, suite))), sum(hits)::bigint as hits
    from (select family_id, job, stage, suite, count(*) as hits from internal.hits where job is not null group by all)
    group by family_id, job
);
