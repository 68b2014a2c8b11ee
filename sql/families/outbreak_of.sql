-- One row per family that is in an outbreak with this one, and one for the family itself.
--
-- assignee: Its owner, if a person chose that one
select family_id, if(owner_is_by_rule, null, owner) as assignee
from internal.family_notes
where family_id = $family or family_id in (
    select family_id from outbreaks semi join (from outbreaks where family_id = $family) using (project, outbreak_id)
)
order by family_id;
