-- One row per project and family that kept coming and going on the trunk, in any job, up to its latest failure there.
-- A commit is green if an attempt shows that the family was absent. Where the same few machines keep having it, only
-- theirs count: a commit that none of them ran says nothing.
create view internal.flapping as
with bad_commits as (
    select project, family_id, line, place, any_value(stage) as stage, any_value(suite) as suite, list(machine) as machines
    from internal.hits
    join internal.trunk_commits using (line, code)
    where is_trunk and not is_picked
    group by project, family_id, line, place
    qualify place > max(place) over (partition by family_id, line) - 50
),

spans as materialized (
    select
        project,
        family_id,
        line,
        list(place) as bad_places,
        arg_max(stage, place) as stage,
        arg_max(suite, place) as suite,
        list_distinct(flatten(list(machines))) as seen_on,
        if(2 * len(seen_on) between 1 and count(*), seen_on, null) as own_machines
    from bad_commits
    group by project, family_id, line
    having count(*) >= 3 and max(place) - min(place) > count(*)
),

between_hits as materialized (
    select * exclude (bad_places)
    from (select *, unnest(range(list_min(bad_places), list_max(bad_places))) as place from spans)
    join (select line, place, code from internal.trunk_commits) using (line, place)
    where not list_contains(bad_places, place)
),

green_commits as (
    select distinct project, family_id, line, place
    from internal.trunk_attempts
    join between_hits using (line, code)
    where is_accounted_for and internal.is_exposed(failed, stage_reached, tests_finished, suites_ran, stage, suite)
        and (own_machines is null or list_contains(own_machines, machine))
        and hash(family_id, document) not in (select hash(family_id, document) from internal.blind_spots)
)

select distinct project, family_id
from (
    select project, family_id, string_agg(result, '' order by place)[-50:] as results
    from (
        select project, family_id, line, unnest(bad_places) as place, 'X' as result from spans
        union all
        select project, family_id, line, place, '.' from green_commits
    )
    group by project, family_id, line
)
where internal.is_flapping(results);
