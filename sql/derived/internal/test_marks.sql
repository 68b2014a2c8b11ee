-- One row per attempt of internal.test_runs and test that did not plainly pass in it. mark is as in test_health's results.
-- is_listed says that the run's list of results has it, which would have had its pass too.
create view internal.test_marks as
with results as (
    -- A wrapper or victim has the family of its cause.
    select own.document_id, test_id, suite, if(role = 'victim', 2, 1) as weight,
        if(role = 'cause' and category <> 'unexplained', family_id, cause_family_id) as family_id
    from internal.placed_failures as own
    left join (select failure_id as cause_id, family_id as cause_family_id from internal.causes) on cause_id = cause_failure_id
    where test_id is not null and role <> 'survived'
    union all
    select document_id, unnest(failed_tests), null, 3, null from stored.test_runs
    union all
    select document_id, unnest(retried_tests), null, 4, null from stored.test_runs
)

select line, project, place, back, bit, code, commit, created_at, is_picked, found.* exclude (document), mark <> 'r' as is_red
from (
    select
        hash(document_id) as document,
        internal.test_key(test_id) as test,
        arg_min(test_id, (weight, test_id)) as test_id,
        min(suite) as suite,
        ['X', 'v', 'X', 'r'][min(weight)] as mark,
        arg_min(family_id, (weight, family_id)) as family_id,
        max(weight) > 2 as is_listed
    from results
    group by all
) as found
join internal.test_runs using (document)
order by test;
