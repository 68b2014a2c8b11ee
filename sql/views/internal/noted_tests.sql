-- The rows of internal.test_states, each with its job, and with the title, owner and muting of its usual family.
create view internal.noted_tests as
select
    test_states.*,
    job,
    workflow,
    job_name,
    shard,
    branch,
    backend,
    accelerator,
    gpu_model,
    gpu_arch,
    os,
    title,
    coalesce(owner, internal.owner_by_rule(job_name, test_id)) as owner,
    coalesce(is_muted, false) as is_muted
from internal.test_states
join internal.job_states using (line)
left join internal.family_notes on family_notes.family_id = test_states.family_id;
