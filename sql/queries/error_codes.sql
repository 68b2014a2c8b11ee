-- GPU errors by category and decoded code, across families.
--
-- $since: Start of the window
-- $until: End of the window, excluded
-- $project: Only this project
select
    category,
    error_code,
    count(distinct thread_id) as incidents,
    count(distinct family_id) as families,
    list_sort(list(distinct backend)) as backends
from failures
where is_gpu and role = 'cause' and (kind = 'report' or conclusion in ('failure', 'timed_out'))
    and ($since is null or created_at >= $since)
    and ($until is null or created_at < $until)
    and ($project is null or project = $project)
group by category, error_code
order by incidents desc, category, error_code;
