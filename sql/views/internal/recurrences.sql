-- One row per project and resolved family that has since failed on later code: on the trunk, at a commit that was
-- first tested after it was resolved, or no earlier than the commit named as its fix. A new thread counts too.
create view internal.recurrences as
with resolved as materialized (
    select family_id, resolved_at, lower(resolved_commit) as fix
    from internal.family_notes where resolved_at is not null
),

fixes as (
    select family_id, min(tested_at) as fixed_at
    from (from resolved where fix is not null)
    join internal.first_tests on left(sha, 4) = left(fix, 4)
    where starts_with(sha, fix) or starts_with(fix, sha)
    group by family_id
),

their_hits as materialized (from internal.hits join resolved using (family_id) where is_trunk or job is null)

select project, family_id, min(created_at) as recurred_at
from (
    select *, coalesce(tested_at, min(created_at) over (partition by family_id, incident)) as begun_at
    from their_hits
    left join internal.first_tests using (code)
)
left join fixes using (family_id)
where if(job is not null and fixed_at is not null, begun_at >= fixed_at, begun_at > resolved_at)
group by all;
