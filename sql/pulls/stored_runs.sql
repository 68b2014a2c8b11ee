-- One row per run of which the lake has jobs, and none that is still running.
--
-- $origin: The service and project
-- $run_ids: The runs that are asked about
-- $since: No job of theirs is older
select run_id
from stored.documents
where created_at >= $since and origin = $origin and run_id in (select unnest($run_ids))
group by run_id
having count(*) filter (state = 'running') = 0;
