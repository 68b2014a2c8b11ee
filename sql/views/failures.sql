-- One row per distinct failure in a document. Each failed test is its own row, and copies of one failure are one row.
--
-- conclusion: How the job ended; null for a report
-- is_trunk: Whether the job was on the trunk; null for a report
-- family_id: Id of the family; null only between extraction and grouping
-- backend: cuda, rocm, xpu, mps, other, cpu or unknown; a job's other logs decide where this one is silent or weak
create view failures as
select *, if(kind = 'ci_job', pull_request is null and internal.is_trunk(project, event, branch), null) as is_trunk
from internal.placed_failures;
