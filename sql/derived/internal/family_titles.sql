-- One row per family id: its automatic title.
-- That is its cluster's, else that of the signature that founded it or of its oldest member.
create view internal.family_titles as
with candidates as (
    select
        family_id, coalesce(shared.title, member.title) as title, shared.title is null as is_fallback,
        member.cluster_id <> family_id as is_adopted, nearest_signature_id, stored_at, signature_id
    from internal.signature_families as member
    left join (select subject_id from internal.regroupings where override_kind = 'signature') on subject_id = signature_id
    -- A signature that was split off has a claim to the cluster's title only if it founded the cluster.
    left join stored.titles as shared
        on shared.cluster_id = if(subject_id is null or nearest_signature_id is null, member.cluster_id, null)
    union all
    select
        family_id, coalesce(shared.title, members.title), shared.title is null,
        true, nearest_signature_id, stored_at, signature_id
    from (select distinct family_id, signature_id from stored.split_failures where family_id is not null)
    join stored.members using (signature_id)
    left join stored.titles as shared using (cluster_id)
)

select
    family_id,
    arg_min(title, (is_fallback, is_adopted, nearest_signature_id is not null, stored_at, signature_id)) as title
from candidates
group by family_id;
