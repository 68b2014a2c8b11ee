-- Whether a job that names no pull request was on the trunk.
create macro internal.is_trunk(its_project, its_event, its_branch) as
hash(its_project, its_event, its_branch) in (select trunk from internal.trunks);
