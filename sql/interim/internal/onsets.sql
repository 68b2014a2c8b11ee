-- One row per family and line: where its latest run of failures began, and the last good commit.
-- A run begins with the first hit, with the first after the family returned from a fix, or with one that ends a gap far
-- too long for the rate around it.
-- In the week of a return, the family's presence in any role makes a commit bad.
-- Documents are hashed, as in internal.hits.
create view internal.onsets as
with returns as materialized (select series, week::timestamptz as returned_in from internal.weekly_fixes where fix = 'returned'),

seen as (
    select project, family_id, backend, line, code, document, created_at, stage, suite, true as is_cause
    from internal.hits
    where is_trunk
    union all
    select project, family_id, backend, line, code, document, created_at, stage, suite, false
    from internal.blind_spots
    semi join returns on series = hash(project, family_id, backend) and returned_in = internal.week_of(created_at)::timestamptz
    left join internal.targets using (family_id, job)
    where is_present and is_trunk
),

bad_commits as (
    select
        family_id,
        line,
        code,
        count(distinct if(is_cause, document, null)) as failed_jobs,
        max(created_at) as last_at,
        max(returned_in) as returned_in,
        -- One commit may have had it both before a fix and after it.
        min({
            'episode': -coalesce(epoch(returned_in), 0),
            'at': created_at, 'document': document, 'stage': stage, 'suite': suite, 'backend': backend
        }) as first_hit
    from seen
    anti join internal.old_code_hits using (family_id, document)
    asof left join returns on returns.series = hash(project, family_id, backend) and returned_in <= created_at
    where internal.week_of(created_at) is not null
    group by all
),

starts as materialized (
    select * exclude (first_hit), unnest(first_hit)
    from (
        select
            family_id,
            line,
            place,
            first_hit,
            place - lead(place) over onward - 1 as gap,
            returned_in,
            coalesce(returned_in > coalesce(lead(returned_in) over onward, '-infinity'), false) as is_return,
            max(last_at) over onward as last_at,
            count(*) over onward as bad_since,
            first(place) over onward - place + 1 as commits_since,
            count(*) over shortly_before as bad_before,
            max(place) over shortly_before - min(place) over shortly_before + 1 as commits_before,
            (sum(failed_jobs) over onward)::bigint as failed_jobs,
            count(*) over (onward rows between unbounded preceding and unbounded following) as gaps
        from internal.trunk_commits
        join bad_commits using (line, code)
        window
            onward as (partition by line, family_id order by place desc),
            shortly_before as (onward rows between 1 following and 10 following)
    )
    where if(gap is null or is_return, true, internal.is_long_gap(gap, bad_since, commits_since, bad_before, commits_before, gaps))
),

-- The commits with no plain pass, which are far fewer than those with one. A stretch is a run of them.
others as materialized (
    select line, place, others_so_far, min(place) over (partition by line, place - others_so_far) as stretch_from
    from (
        select line, place, row_number() over (partition by line order by place) as others_so_far
        from internal.trunk_commits
        where not is_plain_pass
    )
),

-- Each start with the plain passes in its gap. Logs are searched back to the latest of them, or through a gap
-- whose plain passes alone do not make it long.
searched as materialized (
    select
        starts.*,
        nullif(if(other.place = starts.place - 1, other.stretch_from, starts.place) - 1, 0) as latest_pass,
        if(latest_pass >= starts.place - coalesce(gap, starts.place), latest_pass, null) as pass_place,
        coalesce(gap - coalesce(other.others_so_far, 0) + coalesce(before_gap.others_so_far, 0), 0) as passes_in_gap,
        internal.is_long_gap(passes_in_gap, bad_since, commits_since, bad_before, commits_before, gaps) as is_plainly_long,
        greatest(starts.place - 500, coalesce(if(is_plainly_long, null, starts.place - gap), latest_pass + 1, 1)) as searched_from
    from starts
    asof left join others as other on other.line = starts.line and other.place < starts.place
    asof left join others as before_gap
        on before_gap.line = starts.line and before_gap.place < starts.place - coalesce(gap, 0)
),

passes as materialized (
    select line, place as pass_place, document as pass_document
    from internal.trunk_commits
    semi join (select line, pass_place as place from searched) using (line, place)
),

looks as materialized (
    select family_id, line, place, stage, suite, unnest(range(searched_from, place)) as earlier from searched
),

-- The attempts whose logs decide what they were exposed to.
logged as materialized (
    select line, place, code, document, failed, stage_reached, tests_finished, suites_ran
    from internal.trunk_attempts
    join (
        select line, code, place from internal.trunk_commits
        semi join (select line, earlier as place from looks) using (line, place)
    ) using (line, code)
    -- A run that was cut short never reported its results, which is too little to clear a commit.
    where is_accounted_for and tests_finished is not false
),

findings as (
    select
        family_id,
        line,
        place,
        count(distinct earlier) filter (is_exposed and other is not null) as exposed_commits,
        max((earlier, logged_document)) filter (is_exposed) as latest_exposed,
        max((earlier, logged_document)) filter (not failed) as latest_passed,
        coalesce(bool_or(lists_suite), false) as suite_ran_before
    from (
        select
            family_id,
            back.line,
            back.place,
            earlier,
            failed,
            logged.document as logged_document,
            list_contains(suites_ran, suite) as lists_suite,
            internal.is_exposed(failed, stage_reached, tests_finished, suites_ran, stage, suite) as is_exposed
        from looks as back
        join logged on logged.line = back.line and logged.place = earlier
        -- A family that is present on one machine spoils the commit; a test that died first, only its own attempt.
        where hash(family_id, logged.document) not in (select hash(family_id, document) from internal.blind_spots)
            and hash(family_id, back.line, code)
                not in (select hash(family_id, line, code) from internal.blind_spots where is_present)
    ) as found
    left join (select line, place as earlier, place as other from others) using (line, earlier)
    group by all
),

judged as (
    select
        searched.*,
        -- A suite that never ran before came with a commit after the latest pass.
        greatest(
            latest_exposed,
            if(pass_place is null, null, (pass_place, pass_document)),
            if(suite_ran_before, null, latest_passed)
        )[2] as good_document,
        passes_in_gap + coalesce(exposed_commits, 0) as exposed_gap
    from searched
    left join findings using (family_id, line, place)
    left join passes using (line, pass_place)
)

select
    family_id,
    line,
    unnest(arg_max(
        {
            'onset_at': "at",
            'document': document,
            'good_document': good_document,
            'failed_jobs': failed_jobs,
            'backend': backend,
            'came_back': gap is not null or returned_in is not null,
            'last_at': last_at
        },
        place
    ))
from judged
where if(gap is null or is_return, true, internal.is_long_gap(exposed_gap, bad_since, commits_since, bad_before, commits_before, gaps))
group by family_id, line;
