-- The tests that fail in the most jobs, not counting those that an earlier failure took down.
--
-- $since: Start of the window
-- $until: End of the window, excluded
-- $project: Only this project
select
    project,
    test_id,
    count(distinct document_id) filter (role = 'cause') as failed_jobs,
    count(distinct document_id) filter (role = 'survived') as survived_jobs,
    list_sort(list(distinct family_id)) as family_ids,
    max(created_at) as last_seen
from failures
where test_id is not null
    and (role = 'survived' and kind = 'ci_job' or role = 'cause' and conclusion in ('failure', 'timed_out'))
    and ($since is null or created_at >= $since)
    and ($until is null or created_at < $until)
    and ($project is null or project = $project)
group by project, test_id
order by failed_jobs desc, survived_jobs desc, project, test_id;
