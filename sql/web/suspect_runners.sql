-- One row per runner and family that it has had far more than its peers over all time, and had in the window.
--
-- failed_in_window: Its attempts of the window that failed with the family
select suspect_runners.*, title, failed_in_window
from suspect_runners
join (
    select project, family_id, machine, count(distinct document) as failed_in_window
    from internal.hits
    where family_id in (select family_id from suspect_runners)
        and internal.is_within(created_at, project, $since, $until, $project)
    group by all
) as lately on (lately.project, lately.family_id, machine) = (suspect_runners.project, suspect_runners.family_id, hash(runner))
join internal.family_notes on family_notes.family_id = suspect_runners.family_id
order by failed_in_window desc, runner, suspect_runners.family_id;
