-- One row: the projects that have jobs on a branch with a usual name for a trunk.
create view internal.trunks as
select coalesce(list(distinct project) filter (internal.is_usual_trunk(branch)), []) as usual_trunks
from (select distinct project, event, branch from stored.documents where kind = 'ci_job' and pull_request is null)
where not internal.is_proposal(event, branch);
