-- One row per project and way in which a failed step ends, for the jobs whose cause is unknown or in doubt.
-- The largest group comes first. Its latest job stands for it. No text is read: mining has stored each ending.
with doubtful as (
    select document_id, project, created_at, job_name, external_id, category, title, error_line
    from internal.selected_failures(
        $since, $until, $project, $branch, $commit, $run, $job, $test, $runner,
        $dimension, $platform, $shown, $with_unexplained
    )
    where is_primary and kind = 'ci_job' and (category = 'unexplained' or confidence in ('status_only', 'low'))
),

ended as (
    select *, coalesce(text_dropped, false) as is_dropped
    from doubtful
    join (select document_id, ending_id, ending, ending_line from stored.diagnoses where ending_id is not null)
        using (document_id)
    left join (select document_id, text_dropped from stored.documents where text_dropped) using (document_id)
),

groups as (
    select
        project,
        ending_id,
        count(*) as jobs,
        count(*) filter (category = 'unexplained') as unexplained,
        count(distinct job_name) as job_names,
        list(
            {document_id: document_id, name: coalesce(job_name, external_id), created_at: created_at, line: ending_line}
            order by created_at desc nulls last, document_id
        )[:$examples] as latest,
        first(ending order by created_at desc nulls last, document_id) as ending,
        first(if(category = 'unexplained', null, title) order by created_at desc nulls last, document_id) as guess
    from ended
    where not is_dropped
    group by all
)

select *, count(*) over () as total, sum(jobs) over ()::bigint as total_jobs
from groups
order by jobs desc, project, ending_id
limit $limit offset $offset;
