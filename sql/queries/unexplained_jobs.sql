-- Failed jobs that nothing explains, the latest first. Where the log is stored, a rule of your own may be missing.
--
-- $since: Start of the window
-- $until: End of the window, excluded
-- $project: Only this project
select created_at, project, job_name, log_status, external_id, url
from jobs
where document_id in (select document_id from failures where is_primary and category = 'unexplained')
    and ($since is null or created_at >= $since)
    and ($until is null or created_at < $until)
    and ($project is null or project = $project)
order by created_at desc nulls last, project, external_id;
