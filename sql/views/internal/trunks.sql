-- One row per project that has jobs on a branch with a usual name for a trunk.
create view internal.trunks as
select project, true as has_usual_trunk
from (select distinct project, event, branch from stored.documents where kind = 'ci_job')
where internal.is_usual_trunk(branch) and not internal.is_proposal(event, branch)
group by project;
