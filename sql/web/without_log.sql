-- One row: how many jobs web/endings.sql leaves out, because they have no log to teach from.
select count(*) as jobs_without_log
from internal.selected_failures(
    $since, $until, $project, $branch, $commit, $run, $job, $test, $runner,
    $dimension, $platform, $shown, $with_unexplained
)
anti join (from stored.documents where text_id is not null and not text_dropped) using (document_id)
where is_primary and kind = 'ci_job' and (category = 'unexplained' or confidence in ('status_only', 'low'));
