-- One row per project and way in which a failed step ends, for the jobs whose cause is unknown or in doubt.
-- The largest group comes first. Its latest job stands for it. No text is read: mining has stored each ending.
with doubtful as (
    select document_id, project, created_at, job_name, external_id, category, title, error_line, signature_id, excerpt
    from internal.selected_failures(
        $since, $until, $project, $branch, $commit, $run, $job, $test, $runner,
        $dimension, $platform, $shown, $with_unexplained
    )
    where is_primary and kind = 'ci_job' and (category = 'unexplained' or confidence in ('status_only', 'low'))
),

-- A job that an earlier release mined has no ending, so its failure stands in.
ended as (
    select
        doubtful.*,
        coalesce(ending_id, signature_id) as ending_id,
        coalesce(ending, nullif(excerpt, ''), title) as ending,
        coalesce(ending_line, error_line) as ending_line
    from doubtful
    join stored.diagnoses using (document_id)
    semi join (from stored.documents where text_id is not null and not text_dropped) using (document_id)
),

groups as (
    select
        project,
        ending_id,
        count(*) as jobs,
        count(*) filter (category = 'unexplained') as unexplained,
        list(
            {document_id: document_id, name: coalesce(job_name, external_id), created_at: created_at, line: ending_line}
            order by created_at desc nulls last, document_id
        )[:$examples] as latest,
        first(ending order by created_at desc nulls last, document_id) as ending,
        first(if(category = 'unexplained', null, title) order by created_at desc nulls last, document_id) as guess
    from ended
    group by all
)

select *, count(*) over () as total, sum(jobs) over ()::bigint as total_jobs
from groups
order by jobs desc, project, ending_id
limit $limit offset $offset;
