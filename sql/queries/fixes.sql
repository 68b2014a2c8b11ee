-- Every fix, and whether it held. fixed_in is the week of its last failure; confirmed_in, when enough runs had followed.
--
-- $project: Only this project
select
    project, backend, family_id, title, internal.week_of(last_seen) as fixed_in, next_week is null as held,
    next_week as returned_in, week as confirmed_in, last_seen
from (
    select *, lead(week) over (partition by project, family_id, backend order by week) as next_week
    from family_weeks
    where trend = 'returned' or trend = 'fixed' and previous_trend <> 'fixed'
)
join (select family_id, title from families) using (family_id)
where trend = 'fixed' and ($project is null or project = $project)
order by fixed_in desc, project, backend, family_id;
