-- One row per run of failures that a recent night began or continued, or that began with a job in $known: the columns of
-- internal.noted_spells, in the order of health/changes.sql.
with news as (
    select line, spell, bool_or(place = spell) as has_begun
    from internal.job_runs
    semi join internal.night_jobs($began_at::timestamptz, $checked_at::timestamptz) using (document)
    where failed
    group by all
)

select
    noted_spells.*,
    hash(first_document_id) as first_document,
    has_begun is not null as is_news,
    coalesce(has_begun and passes_before > 0, false) as turned_red,
    coalesce(has_begun and passes_before = 0, false) as began_red,
    ended_at is null and state <> 'retired' as is_red,
    ends_with(results, '.') as has_recovered,
    internal.compare_url(url, last_good_commit, first_bad_commit) as compare_url
from internal.noted_spells
left join news using (line, spell)
where is_news or first_document_id in (select unnest($known::varchar[]))
order by began_at, project, workflow, job_name, shard, line;
