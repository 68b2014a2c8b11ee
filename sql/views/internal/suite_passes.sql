-- One row per line and test that has failed there: the red runs that show its pass without naming it.
-- In those, its file or class ran to the end, and every failure is accounted for. bits is as in internal.test_runs.
create view internal.suite_passes as
with suite_runs as materialized (
    select line, suite, place, bit, row_number() over (partition by line, suite order by place desc) as nth_latest
    from (
        select line, place, bit, unnest(suites) as suite
        from (
            select line, place, bit, list_distinct(flatten(list([hash(name) for name in suites_ran]))) as suites
            from internal.test_runs
            where failed and is_accounted_for and suites_ran is not null
            group by all
        )
    )
    where hash(line, suite) in (select hash(line, hash(suite)) from internal.test_marks)
),

own as (
    select
        line,
        test,
        arg_min(suite, suite_name) as suite,
        count(nth_latest) as marks,
        bit_or(bit) as marked_bits,
        count(*) filter (nth_latest = nth_marked) as latest_in_a_row
    from (
        select *, count(nth_latest) over (partition by line, test order by place desc) as nth_marked
        from (select distinct line, test, suite as suite_name, hash(suite) as suite, place, bit from internal.test_marks)
        left join (select line, suite, place, nth_latest from suite_runs) using (line, suite, place)
    )
    group by line, test
)

select line, test, runs - marks as suite_passes, bits & ~marked_bits as suite_bits, place as last_suite_pass
from own
join (select line, suite, count(*) as runs, bit_or(bit) as bits from suite_runs group by all) using (line, suite)
join suite_runs using (line, suite)
where nth_latest = latest_in_a_row + 1;
