-- The rows of internal.red_spells that are sure, each with its job, and with the title, owner and muting of its family.
create view internal.noted_spells as
select
    red_spells.* exclude (is_sure),
    workflow,
    job_name,
    shard,
    backend,
    accelerator,
    gpu_model,
    gpu_arch,
    os,
    state,
    results,
    last_run_at,
    url,
    title,
    coalesce(owner, internal.owner_by_rule(job_name, null)) as owner,
    coalesce(is_muted, false) as is_muted
from internal.red_spells
join internal.job_states using (line)
left join internal.family_notes on family_notes.family_id = red_spells.family_id
where is_sure;
