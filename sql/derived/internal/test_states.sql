-- One row per line of internal.job_runs and test with a result there, for the tests that have failed in the project.
-- A green run that does not list its tests passed them all, as did any green run where the test is never listed.
-- Each _bits is a set of the line's last 50 runs, as in internal.test_runs.
create view internal.test_states as
with runs as materialized (from internal.test_runs),

tests as (
    -- pytest's own spelling is the longer one.
    select project, test, arg_max(test_id, (length(test_id), test_id)) as test_id from internal.test_marks group by all
),

listed_passes as (
    select line, project, test, sum(passes)::bigint as passes, bit_or(bits) as bits, max(last_place) as last_listed_pass,
        min(first_place) as first_listed_pass
    from (
        select line, project, test_set_id, count(*) as passes, bit_or(bit) as bits, max(place) as last_place,
            min(place) as first_place
        from (select *, unnest(passed_sets) as test_set_id from runs)
        group by all
    )
    join (select test_set_id, internal.test_key(unnest(test_ids)) as test from stored.test_sets) using (test_set_id)
    semi join tests using (project, test)
    group by all
),

marked as (
    select
        line,
        project,
        test,
        count(*) as results,
        count(*) filter (is_red) as failed_runs,
        bit_or(if(mark = 'X', bit, 0)) as failed_bits,
        bit_or(if(mark = 'v', bit, 0)) as victim_bits,
        bit_or(if(mark = 'r', bit, 0)) as retried_bits,
        max(place) filter (not is_red) as last_retry,
        min(place) as first_mark,
        max(place) as last_mark,
        bool_or(is_listed) as is_listed
    from internal.test_marks
    group by all
),

lines as materialized (
    select
        line,
        job_states.runs as job_runs,
        state = 'retired' as is_retired,
        patience_s,
        -- The shards of one job, whose names differ only in a small number.
        hash(
            job_states.project, workflow, branch, backend, gpu_model,
            regexp_replace(job_name, '(^|[ (,/#\[_-])\d{1,2}([ ),/\]]|$)', '', 'g')
        ) as shards,
        job_states.runs - job_states.failed_runs as green_runs,
        counts.* exclude (line)
    from internal.job_states
    join (
        select
            line,
            count(distinct place) filter (not failed and is_listed) as listed_green_runs,
            bit_or(if(failed, 0, bit)) as green_bits,
            bit_or(if(failed or is_listed, 0, bit)) as unlisted_bits,
            max(place) filter (not failed and back >= 50) as old_green,
            max(place) filter (not failed and not is_listed and back >= 50) as old_unlisted,
            bit_or(if(is_blind, bit, 0)) as blind_bits,
            max(created_at) filter (
                not is_blind and (not failed or is_listed or (line, place) in (select line, place from internal.test_marks))
            ) as tested_at
        from runs
        group by line
    ) as counts using (line)
),

-- Where tests move between shards, a green shard may only have lost the test that failed beside it.
moved as (
    select other.line, test, bit_or(other.bit) as moved_bits
    from (select shards, line, code, test from internal.test_marks join lines using (line) where is_red and back < 50) as red
    join (select shards, line, code, bit from runs join lines using (line) where not failed and back < 50) as other
        on other.shards = red.shards and other.code = red.code and other.line <> red.line
    group by all
),

-- A green run that lists other tests, before a test's first result, shows that the test did not exist until then.
green_lists as (
    select line as list_line, place as list_place, back as list_back,
        place - count(*) over (partition by line order by place) as unlisted_before
    from (select distinct line, place, back, failed from runs where failed or is_listed)
    qualify not failed
),

pairs as materialized (
    select
        known.*,
        lines.* exclude (line),
        if(is_covered, unlisted_bits & ((1::bigint << least(list_back, 50)) - 1), green_bits) as unsaid_bits,
        unsaid_bits & ~coalesce(moved_bits, 0) as implied_bits,
        coalesce(bits, 0) | implied_bits | coalesce(suite_bits, 0) as passed_bits,
        coalesce(results, 0) + coalesce(passes, 0) + coalesce(suite_passes, 0) + green_runs
            - if(is_covered, listed_green_runs + coalesce(unlisted_before, 0), 0) - bit_count(unsaid_bits & ~implied_bits) as all_runs,
        (passed_bits | coalesce(retried_bits, 0)) & ~coalesce(failed_bits | victim_bits, 0) as clean_bits,
        if(
            clean_bits = 0,
            least(
                greatest(last_listed_pass, last_retry, last_suite_pass, 0,
                    if(is_covered, if(old_unlisted < list_place, 0, old_unlisted), old_green)),
                greatest(job_runs - 50, 0)
            ),
            job_runs - bit_count((clean_bits & -clean_bits) - 1)
        ) as last_pass,
        greatest(last_pass, last_mark) as last_result
    from (
        select *, coalesce(is_listed, false) or passes is not null as is_covered
        from marked
        full join listed_passes using (line, project, test)
    ) as known
    join lines using (line)
    left join moved using (line, test)
    asof left join green_lists on list_line = known.line and list_place < least(first_mark, first_listed_pass)
    left join internal.suite_passes as quiet on quiet.line = known.line and quiet.test = known.test and not is_covered
),

reds as (
    select
        line,
        test,
        count(distinct place) filter (place > last_pass) as red_streak,
        min(created_at) filter (place > last_pass) as red_since,
        arg_min_null(commit, place) filter (place > last_pass) as first_bad_commit,
        max(created_at) as last_failed_at,
        coalesce(not bool_or(is_picked) filter (place > last_pass), true) as has_no_gap,
        list_reverse(arg_max(coalesce(family_id, ''), place, 10)) as last_family_ids
    from internal.test_marks
    join (select line, test, last_pass from pairs) using (line, test)
    where is_red
    group by all
),

drawn as (
    select
        line,
        pairs.project,
        test,
        all_runs::bigint as runs,
        coalesce(failed_runs, 0) as failed_runs,
        coalesce(results - failed_runs, 0) as retried_runs,
        coalesce(red_streak, 0) as red_streak,
        red_since,
        if(red_since is null, null, good.commit) as last_good_commit,
        first_bad_commit,
        last_failed_at,
        latest.created_at as last_run_at,
        internal.usual(if(red_since is null, last_family_ids, last_family_ids[-least(red_streak, 10):])) as family_id,
        array_to_string(list_transform(range(least(job_runs, 50) - 1, -1, -1), lambda back: case
            when failed_bits >> back & 1 = 1 then 'X'
            when victim_bits >> back & 1 = 1 then 'v'
            when retried_bits >> back & 1 = 1 then 'r'
            else if(passed_bits >> back & 1 = 1, '.', '-')
        end), '') as strip,
        -- A victim's failure is another test's doing.
        replace(replace(replace(strip, '-', ''), 'v', ''), 'r', 'X.')[-50:] as own_results,
        least(job_runs - last_result, 50) as runs_since,
        is_retired or coalesce(
            epoch(tested_at) - epoch(latest.created_at) > patience_s
            and 2 * bit_count(blind_bits & ((1::bigint << runs_since) - 1)) <= runs_since,
            false
        ) as is_gone,
        has_no_gap and pairs.project in (select project from internal.job_totals where has_rates) as is_sure
    from pairs
    left join reds using (line, test)
    left join (select line as good_line, place, commit from internal.job_runs) as good on good_line = line and good.place = last_pass
    left join (select line as latest_line, place, created_at from internal.job_runs) as latest
        on latest_line = line and latest.place = last_result
)

select
    drawn.* exclude (strip, runs_since, is_gone, is_sure, own_results),
    test_id,
    strip as results,
    internal.health_of(is_gone, red_streak, internal.is_flapping(own_results), is_sure) as state
from drawn
join tests using (project, test)
order by test;
