-- One row per family in $ids and family in the latest outbreak that it is part of, the leading one first.
select for_family, outbreaks.*, title
from outbreaks
join (
    select family_id as for_family, project, outbreak_id from outbreaks
    where family_id in (select unnest($ids::varchar[]))
    qualify row_number() over (partition by family_id order by onset_at desc, project) = 1
) using (project, outbreak_id)
join internal.family_notes using (family_id)
order by family_id <> outbreak_id, family_id;
