-- One row per finished job attempt on the trunk.
create view internal.trunk_attempts as
select attempts.*
from internal.attempts
semi join internal.branches
    on is_trunk
    and branches.project = attempts.project
    and branches.event = coalesce(attempts.event, '')
    and branches.branch = coalesce(attempts.branch, '');
