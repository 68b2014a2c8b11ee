-- One row per family that has failed jobs only in named tests, and platform: the attempts of the jobs there whose logs
-- show that one of those tests ran. Any other job may skip them, so its green runs say nothing about the family.
create view internal.test_hosts as
with tests as materialized (
    select family_id, project, internal.test_key(test_id) as test
    from (select distinct family_id, project, test_id from internal.causes where job is not null)
    qualify bool_and(test_id is not null) over (partition by family_id)
),

listed as materialized (
    select project, job_key, passed_sets, failed_tests || retried_tests as other_tests
    from stored.test_runs
    join stored.documents using (document_id)
),

ran as (
    select distinct project, job_key, internal.test_key(test_id) as test
    from stored.failures
    where kind = 'ci_job' and test_id is not null
    union
    select project, job_key, internal.test_key(unnest(other_tests)) from listed
    union
    select project, job_key, test
    from (select distinct project, job_key, unnest(passed_sets) as test_set_id from listed)
    join (
        from (select test_set_id, internal.test_key(unnest(test_ids)) as test from stored.test_sets)
        semi join tests using (test)
    ) using (test_set_id)
)

select family_id, project, backend, gpu_arch, gpu_model, os, sum(attempts)::bigint as attempts
from (
    select distinct family_id, internal.job_of(lasting_key, job_key, project) as job
    from tests
    join ran using (project, test)
    left join internal.renamed_jobs using (job_key)
)
join internal.job_totals using (job)
group by all;
