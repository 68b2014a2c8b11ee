-- One row per family asked for: its state and flakiness where each is most telling, and its onset on each backend,
-- the most telling first.
with shown_hits as materialized (from internal.hits where family_id in (select unnest($ids::varchar[]))),

onsets as (
    select family_id, list(onset order by onset.last_good_at is null, onset.onset_at, onset.failed_jobs desc, onset.backend) as onsets
    from (
        select family_id, family_onsets as onset
        from family_onsets
        where family_id in (select unnest($ids::varchar[]))
        qualify row_number() over (
            partition by family_id, backend order by last_good_at is null, onset_at, failed_jobs desc, job_name, url
        ) = 1
    )
    group by family_id
)

select family_id, state, flakiness, coalesce(onsets, []) as onsets, first_on_trunk, is_resolved_since
from (select family_id, min(created_at) filter (is_trunk) as first_on_trunk from shown_hits group by all)
left join (
    select family_id, family_states as state from family_states
    qualify row_number() over (partition by family_id order by last_seen desc nulls last, project) = 1
) using (family_id)
left join (
    select family_id, flakiness from family_flakiness as flakiness
    qualify row_number() over (partition by family_id order by failed_jobs desc, project) = 1
) using (family_id)
left join (select family_id, coalesce(resolved_at >= internal.as_of(), false) as is_resolved_since from internal.family_notes)
    using (family_id)
left join onsets using (family_id);
