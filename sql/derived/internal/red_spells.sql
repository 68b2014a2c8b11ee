-- One row per line and unbroken run of failures, as in internal.job_runs. ended_at is null while it lasts.
--
-- family_id: The cause of most of its runs; null if most have none
-- break: The same for the spells that began at one commit; or on one night, where no new commit is named
-- was_flaky: Whether the job kept changing between red and green up to its first run
-- is_sure: False where passes may be missing from it, so that nothing can be said of its length
create view internal.red_spells as
with spells as (
    select
        line,
        spell,
        any_value(project) as project,
        any_value(branch) as branch,
        count(*) filter (failed) as red_runs,
        arg_min(document_id, place) as first_document_id,
        arg_min(created_at, place) as began_at,
        arg_min_null(commit, place) as first_bad_commit,
        arg_min_null(run_id, place) as first_run_id,
        any_value(created_at) filter (not failed) as ended_at,
        any_value(commit) filter (not failed) as fixed_commit,
        internal.usual(list(family_id order by place) filter (failed)) as family_id,
        bool_or(is_picked) as is_picked
    from internal.job_runs
    where spell is not null
    group by line, spell
),

drawn as (
    select
        *,
        concat(
            string_agg(green_before || repeat('X', least(red_runs, 50)), '')
                over (partition by line order by spell rows between 25 preceding and 1 preceding),
            green_before,
            'X'
        )[-50:] as results
    from (
        select
            *,
            repeat('.', least(spell - lag(spell + red_runs, 1, 1) over (partition by line order by spell), 50))
                as green_before
        from spells
    )
)

select
    drawn.* exclude (green_before, results, is_picked),
    good.commit as last_good_commit,
    good.created_at as last_good_at,
    hash(drawn.project, drawn.branch, if(
        first_bad_commit is null or first_bad_commit = good.commit,
        -- A run that goes on past midnight belongs to the night that it began in.
        (epoch_us(min(began_at) over (partition by hash(drawn.project, coalesce(first_run_id, first_document_id)))) // 86400000000)::varchar,
        first_bad_commit
    )) as break,
    length(green_before) as passes_before,
    internal.is_flapping(results) as was_flaky,
    not drawn.is_picked and drawn.project in (select project from internal.job_totals where has_rates) as is_sure
from drawn
left join internal.job_runs as good on good.line = drawn.line and good.place = drawn.spell - 1;
