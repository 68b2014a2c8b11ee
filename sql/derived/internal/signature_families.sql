-- One row per grouped signature: its family, after inherited ids and corrections.
create view internal.signature_families as
select
    members.*,
    coalesce(by_signature.family_id, by_cluster.family_id, members.cluster_id) as family_id
from stored.members
left join (from internal.regroupings where override_kind = 'signature') as by_signature
    on by_signature.subject_id = members.signature_id
left join (from internal.regroupings where override_kind = 'cluster') as by_cluster
    on by_cluster.subject_id = members.cluster_id;
