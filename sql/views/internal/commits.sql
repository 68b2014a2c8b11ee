-- One row per commit that a line tested. A line is a project's job name on a trunk branch.
-- Commits are in the order that they were first tested, so running an old one again does not make it the latest.
-- Lines and commits are hashed, because millions of numbers sort far faster than texts.
create view internal.commits as
select
    hash(project, job_name, branch) as line,
    hash(coalesce(commit, document_id)) as tested,
    bool_or(not failed) as passed,
    row_number() over (partition by line order by min(created_at), tested) as place
from internal.trunk_attempts
group by line, tested;
