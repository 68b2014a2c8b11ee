-- The rows of internal.with_ranks, each with the family's owner, and its state and outbreak in the project where it was
-- last seen.
create macro internal.queue(measured_rows, in_project) as table
with latest_states as (
    select family_id, state, reason, quiet_days, absent_days, clean_jobs, last_on_trunk, outbreak_id
    from family_states
    left join outbreaks using (project, family_id)
    where internal.is_within(null, project, null, null, in_project)
    qualify row_number() over (partition by family_id order by last_seen desc nulls last, project) = 1
)

select *
from internal.with_ranks(measured_rows)
left join latest_states using (family_id)
left join (select family_id, owner, tickets from internal.family_notes) using (family_id)
left join (select family_id, bool_and(is_status_only) as is_status_only from internal.family_platforms group by all)
    using (family_id)
order by platform, rank nulls last, family_id;
