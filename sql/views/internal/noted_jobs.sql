-- The rows of internal.job_states, with the title, owner and muting of each job's usual family.
-- failmine defines internal.owner_by_rule() from the configuration.
create view internal.noted_jobs as
select
    job_states.* exclude (latest_runs),
    title,
    coalesce(owner, internal.owner_by_rule(job_name, null)) as owner,
    coalesce(is_muted, false) as is_muted
from internal.job_states
left join internal.family_notes using (family_id);
