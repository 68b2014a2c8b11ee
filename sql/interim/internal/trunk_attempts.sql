-- The dated rows of internal.attempts on the trunk, with numbers for names, as in internal.hits: there can be millions.
-- run is the same for the attempts of a line that ran side by side in one CI run; internal.twin_runs has the others.
-- push is the same for the attempts of all jobs at one commit of a branch.
create view internal.trunk_attempts as
select
    hash(job, branch) as line,
    internal.code_of(commit, base_commit, document_id) as code,
    hash(project, coalesce(branch, ''), commit) as push,
    hash(line, attempt, commit, run_id, if(run_id is null, created_at, null)) as run,
    if(run_id is null, null, hash(run_id)) as ci_run,
    hash(document_id) as document,
    hash(runner) as machine,
    attempt,
    created_at,
    duration_s,
    failed,
    is_picked,
    is_bare_pass,
    is_accounted_for,
    stage_reached,
    tests_finished,
    suites_ran
from internal.attempts
-- The first condition adds nothing, but is applied as the files are read.
where pull_request is null and if(is_trunk, internal.week_of(created_at) is not null, false);
