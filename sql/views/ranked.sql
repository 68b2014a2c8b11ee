-- One row per family and platform that has an incident within the filters, on any branch.
-- The columns are those of ranking, with platform for backend, and is_muted. A muted family has no rank.
--
-- dimension: backend (the default), gpu_arch, gpu_model, os or project
-- measure: What to rank by: incidents (the default), rate or hours
-- since: Start of the window, included
-- until: End of the window, excluded
-- in_project: Only this project
-- on_branch: Only jobs on this branch
-- at_commit: Only jobs at the commit that starts so
-- in_run: Only the jobs of this run
-- in_job: Only jobs whose name holds this text, or fits this pattern
-- in_test: Only failures of tests whose id holds this text, or fits this pattern
create macro ranked(
    dimension := 'backend',
    measure := 'incidents',
    since := null,
    until := null,
    in_project := null,
    on_branch := null,
    at_commit := null,
    in_run := null,
    in_job := null,
    in_test := null
) as table
with chosen as (
    from internal.measured(dimension, measure, since, until, in_project, on_branch, at_commit, in_run, in_job, in_test)
)

from internal.with_ranks('chosen')
order by platform, rank nulls last, family_id;
