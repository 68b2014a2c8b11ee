-- One row per project and family seen in a job, on any branch: whether running the same job on the same code helps.
--
-- failed_jobs: Attempts that failed with the family as a cause
-- retried: Job and commit pairs that failed with it, and then had another exposed attempt
-- passed_on_retry: Those where it went away on the same machine, or on one that is not named
-- survived_jobs: Attempts that hit it and went on, as when a test passes on a rerun within the job
-- longest_streak: The most trunk commits in a row that one job failed with it
-- verdict: flaky, broken, machine (it goes away only on another machine) or unknown
-- passed_elsewhere: Retried pairs where it went away only on another machine
-- reason: What the verdict rests on: retries, streak, flapping (it keeps coming and going) or survival; or what it lacks: no_retries, no_passes or other_machines
create view family_flakiness as
with totals as (
    select project, family_id, count(distinct document) as failed_jobs
    from internal.hits where job is not null group by all
),

retries as (
    select
        project,
        family_id,
        sum(pairs)::bigint as retried,
        sum(stayed)::bigint as passed_on_retry,
        sum(moved)::bigint as passed_elsewhere,
        -- What leaves many machines alike is no machine's fault.
        count(*) filter (moved > 0) >= 3 and 2 * max(moved) <= sum(moved) as is_spread
    from (
        select
            project,
            family_id,
            machine,
            count(*) as pairs,
            count(*) filter (went_away) as stayed,
            count(*) filter (went_away_elsewhere) as moved
        from internal.retries
        group by all
    )
    group by all
),

stops as (
    select line as stop_line, place as stop_place, row_number() over (partition by line order by place) as stops_so_far
    from internal.trunk_commits
    where stopped_short
),

broken_jobs as (
    select line, red_streak, max(place) as last_place
    from internal.trunk_commits
    join (select line, red_streak from internal.job_states where state = 'broken') using (line)
    group by all
),

-- A commit that reached no test does not end the streak of a test's failure.
-- It is broken now if a job's latest streak is one that its earlier rate there would give less than once in a hundred.
streaks as (
    select project, family_id, max(commits) as longest_streak,
        sum(commits) filter (commits >= 3) / sum(commits) as in_streaks,
        bool_or(
            end_place = last_place and commits >= 3
            and pow((bad_commits - commits + 0.5) / (last_place - commits + 1), least(commits, red_streak)) <= 0.01
        ) as is_broken_now
    from (
        select project, family_id, line, count(*) as commits, max(place) as end_place,
            sum(commits) over (partition by family_id, line) as bad_commits
        from (
            select
                *,
                place - if(is_of_tests, coalesce(stops_so_far, 0), 0)
                    - row_number() over (partition by line, family_id order by place) as streak
            from internal.trunk_commits
            join (
                select distinct project, family_id, line, code, targets.stage is not distinct from 'test' as is_of_tests
                from internal.hits
                join internal.targets using (family_id, job)
                where is_trunk and not is_picked
            ) using (line, code)
            asof left join stops on stop_line = line and stop_place <= place
        )
        group by project, family_id, line, streak
    )
    left join broken_jobs using (line)
    group by all
),

survivals as (
    select
        project,
        family_id,
        count(distinct document_id) as survived_jobs,
        bool_or(test_id is not null) as in_test,
        bool_or(conclusion = 'success') as in_pass
    from internal.placed_failures
    where role = 'survived' and kind = 'ci_job' and family_id is not null
    group by all
),

counted as (
    select
        project,
        family_id,
        coalesce(failed_jobs, 0) as failed_jobs,
        coalesce(retried, 0) as retried,
        coalesce(passed_on_retry, 0) as passed_on_retry,
        coalesce(survived_jobs, 0) as survived_jobs,
        coalesce(longest_streak, 0) as longest_streak,
        coalesce(passed_elsewhere, 0) as passed_elsewhere,
        coalesce(passed_on_retry + if(is_spread, passed_elsewhere, 0), 0) as flakes,
        coalesce(in_streaks >= 0.8, false) as is_streaky,
        is_broken_now,
        in_test,
        in_pass,
        (project, family_id) in (select (project, family_id) from internal.flapping) as is_flapping,
        project in (select project from internal.job_totals where has_rates) as has_rates
    from totals
    left join retries using (project, family_id)
    left join streaks using (project, family_id)
    full join survivals using (project, family_id)
),

judged as (
    select
        *,
        case
            when is_broken_now and passed_elsewhere < 2 then ['broken', 'streak']
            -- A long break can end without a commit, and then one retry passes.
            when is_streaky and longest_streak >= 5 and flakes < 3 and passed_elsewhere < 2
                then if(has_rates, ['broken', 'streak'], ['unknown', 'no_passes'])
            when flakes > 0 and 4 * flakes >= retried then ['flaky', 'retries']
            when passed_elsewhere > 1 and 4 * passed_elsewhere >= 3 * retried then ['machine', 'retries']
            when passed_elsewhere > 0 and 4 * passed_elsewhere >= retried then ['unknown', 'other_machines']
            -- A flake may well fail a retry or two.
            when is_flapping and (retried < 3 or not has_rates) and (not is_streaky or has_rates and longest_streak < 5)
                then ['flaky', 'flapping']
            -- Where passes are not stored, the retries that are stored are those that failed.
            when retried > 0 and has_rates then ['broken', 'retries']
            when is_streaky and has_rates then ['broken', 'streak']
            -- An error that a process only outlived may be noise, or fatal after all.
            when not is_streaky and (in_test or in_pass and has_rates and failed_jobs > 0) then ['flaky', 'survival']
            else ['unknown', if(has_rates, 'no_retries', 'no_passes')]
        end as answer
    from counted
)

select
    project,
    family_id,
    failed_jobs,
    retried,
    passed_on_retry,
    survived_jobs,
    longest_streak,
    answer[1] as verdict,
    passed_elsewhere,
    answer[2] as reason
from judged;
