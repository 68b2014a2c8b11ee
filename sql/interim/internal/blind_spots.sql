-- One row per family and job attempt that does not count it as a cause, and yet cannot show that it is absent.
-- Either the family is there in another role (is_present), or each test that it has ever failed in that job failed
-- with another error, and so may have died before reaching it. The columns are as in internal.hits.
create view internal.blind_spots as
with in_jobs as not materialized (
    select
        family_id, hash(document_id) as document, test_id, suite, role, backend,
        internal.job_of(lasting_key, job_key, project) as job,
        internal.is_incident(role, kind, conclusion) as is_incident
    from internal.placed_failures
    left join internal.renamed_jobs using (job_key)
    where kind = 'ci_job' and family_id is not null
),

-- Where the test is a whole suite, the log's list of the suites that ran to their end decides.
failed_tests as materialized (
    select distinct family_id, document, hash(job, test_id) as test, job, is_incident
    from in_jobs
    where test_id is not null and test_id is distinct from suite and role in ('cause', 'victim')
),

shared_tests as (
    select distinct family_id, test
    from failed_tests
    semi join (select test from failed_tests group by test having min(family_id) <> max(family_id)) using (test)
    where is_incident
),

all_tests as (
    select family_id, job, count(distinct test) as tests from failed_tests where is_incident group by all
),

spots as (
    select family_id, document, min(backend) as backend, true as is_present
    from in_jobs
    where not is_incident and family_id in (select family_id from internal.sightings)
    group by all
    union all
    select own.family_id, other.document, null, false
    from shared_tests as own
    join failed_tests as other on other.test = own.test and other.family_id <> own.family_id
    join all_tests on all_tests.family_id = own.family_id and all_tests.job = other.job
    group by own.family_id, other.document, all_tests.tests
    having count(distinct own.test) = all_tests.tests
),

distinct_spots as materialized (
    select family_id, document, min(backend) as backend, bool_or(is_present) as is_present
    from spots
    anti join internal.hits using (family_id, document)
    group by all
)

select
    distinct_spots.*,
    project,
    job,
    hash(job, branch) as line,
    internal.code_of(commit, base_commit, document_id) as code,
    created_at,
    is_trunk,
    is_picked
from internal.placed_jobs
join distinct_spots on document = hash(document_id);
