-- One row per family and trunk attempt that had it, in any role, only by running old code again. That is a commit which
-- never passed, which later ones had replaced by the week before, and since which the family had been seen, with a whole
-- week in between. Such an attempt says nothing of the trunk as it is now. A nightly on an unchanged head is not one.
create view internal.old_code_hits as
with seen as not materialized (
    select project, family_id, document, line, code, created_at from internal.hits where is_trunk
    union all
    select project, family_id, document, line, code, created_at from internal.blind_spots where is_present and is_trunk
),

late as materialized (
    select seen.*, first_at, place
    from seen
    join (from internal.trunk_commits where ran_weeks_later and not is_plain_pass) using (line, code)
    where internal.week_of(created_at) > internal.week_of(first_at) + 7
),

replaced as materialized (
    select late.*
    from late
    join (from internal.trunk_commits where line in (select line from late)) as later
        on later.line = late.line and later.place = late.place + 1
    where internal.week_of(later.began_at) < internal.week_of(created_at)
)

select replaced.family_id, replaced.document
from replaced
asof join (from seen where family_id in (select family_id from replaced)) as since
    on since.project = replaced.project and since.family_id = replaced.family_id and since.created_at >= first_at
where internal.week_of(since.created_at) + 7 < internal.week_of(replaced.created_at);
