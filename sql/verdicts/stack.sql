-- One row per branch of the project's pull requests since $since: the branch that its latest one is to be merged into.
-- A fork's branch that is called main is no part of a stack.
select internal.branch_name(branch) as name, internal.branch_name(arg_max(target_branch, created_at)) as target
from stored.documents
where kind = 'ci_job' and project = $project and pull_request is not null and not internal.is_usual_trunk(branch)
    and created_at >= $since and created_at < $at
group by name;
