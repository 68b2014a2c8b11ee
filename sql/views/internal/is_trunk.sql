-- Whether a job was on the trunk. failmine defines internal.trunk_branches() from the configuration.
create macro internal.is_trunk(project, event, branch, usual_trunks) as
not internal.is_proposal(event, branch) and case
    when branch is null then true
    when internal.trunk_branches() <> [] then list_bool_or(
        [branch = pattern or internal.branch_name(branch) glob pattern for pattern in internal.trunk_branches()]
    )
    else not list_contains(usual_trunks, project) or internal.is_usual_trunk(branch)
end;
