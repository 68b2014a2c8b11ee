-- One row per family and commit that failed with it on a line, as in internal.commits.
create view internal.bad_commits as
select
    family_id,
    hash(project, job_name, branch) as line,
    hash(coalesce(commit, document_id)) as tested,
    any_value(project) as project,
    count(distinct document_id) as failed_jobs,
    min((created_at, document_id)) as first_attempt
from internal.trunk_causes
group by all;
