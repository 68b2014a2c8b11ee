-- One row per project, event and branch whose jobs are on the trunk, as a hash of the three.
-- failmine defines internal.trunk_branches() from the configuration.
create view internal.trunks as
select hash(project, event, branch) as trunk
from (select distinct project, event, branch from internal.job_spans where kind = 'ci_job' and is_own)
where not internal.is_proposal(event, branch)
qualify case
    when branch is null then true
    when internal.trunk_branches() <> [] then list_bool_or(
        [branch = pattern or internal.branch_name(branch) glob pattern for pattern in internal.trunk_branches()]
    )
    else internal.is_usual_trunk(branch) or not bool_or(internal.is_usual_trunk(branch)) over (partition by project)
end;
