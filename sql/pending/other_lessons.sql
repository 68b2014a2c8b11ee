-- One row per mined document that was last held against other lessons than its project has now.
-- `stamps` has the projects that ever had a lesson, each with the numbers of those in force.
select document_id, project, mined.lessons
from (select document_id, project, stamp from stored.documents join stamps using (project)) as documents
join stored.diagnoses as mined using (document_id)
where mined.lessons is distinct from stamp;
