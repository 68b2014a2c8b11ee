-- One row per run of failures that the selected runs began, continued or ended: the columns of internal.noted_spells.
-- With no window, commit or run, the last 7 days of each project's data are selected.
-- A break is whole, even where the window starts in the middle of its night.
-- is_red is at the end of the selection. One that both began and ended there is left out, unless $many began together
-- in its last week: a long window is not for listing every break that is over.
with starts as (
    select
        project,
        $commit is not null or $run is not null as is_of_one_run,
        coalesce(
            $since::timestamptz,
            if(is_of_one_run, null, date_trunc('minute', least(max(last_run_at), $until::timestamptz)) - interval 168 hours)
        ) as since,
        least(max(last_run_at), $until::timestamptz) - interval 8 days as last_week_from
    from internal.job_states
    group by project
),

lines as (
    select line from internal.job_states where $job is null or job in (select job from internal.jobs_named($job))
),

within as (
    select line, spell, is_of_one_run, bool_or(place = spell) as has_begun, bool_or(not failed) as has_ended
    from internal.job_runs
    join starts using (project)
    where spell is not null
        and ($since is null or created_at >= $since::timestamptz)
        and internal.is_within(created_at, project, since, $until, $project)
        and internal.is_selected(branch, commit, run_id, $branch, $commit, $run)
        and ($job is null or line in (from lines))
    group by line, spell, is_of_one_run
    having is_of_one_run or not (has_begun and has_ended) or bool_or(created_at >= last_week_from)
),

begun_with_them as (
    select line, spell, false, true, coalesce(ended_at < coalesce($until::timestamptz, 'infinity'), false)
    from internal.red_spells
    semi join lines using (line)
    where passes_before > 0 and began_at < coalesce($until::timestamptz, 'infinity') and break in (
        select break from within join internal.red_spells using (line, spell)
        where has_begun and passes_before > 0 and not is_of_one_run
    )
),

selected as materialized (
    select line, spell, is_of_one_run, bool_or(has_begun) as has_begun, bool_or(has_ended) as has_ended
    from (from within union all from begun_with_them)
    group by all
),

-- The coalesce keeps DuckDB from taking all the spells for the smaller side.
noted_spells as materialized (
    from internal.noted_spells where coalesce(hash(line, spell) in (select hash(line, spell) from selected), false)
)

select
    noted_spells.*,
    has_begun and passes_before > 0 as turned_red,
    has_ended and spell = max(spell) over (partition by line) as has_recovered,
    if(is_of_one_run, not has_ended, coalesce(ended_at >= coalesce($until::timestamptz, 'infinity'), state <> 'retired'))
        as is_red,
    internal.compare_url(url, last_good_commit, first_bad_commit) as compare_url
from selected
join noted_spells using (line, spell)
where not is_muted and internal.is_on_platform(backend, gpu_model, gpu_arch, os, $platform)
qualify is_red or if(turned_red, count(*) filter (turned_red) over (partition by break) >= $many, has_recovered)
order by began_at, project, workflow, job_name, shard, line;
