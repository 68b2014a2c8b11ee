-- One row per finished job attempt on the trunk that has a date.
create view internal.trunk_attempts as
select attempts.*
from internal.attempts
left join internal.trunks using (project)
where if(created_at is null, false, internal.is_trunk(event, branch, has_usual_trunk));
