-- Machines to take out of the pool: each with the family that it has far more than its peers.
--
-- $since: Only runners that still had it at this time or later
select runner, project, family_id, title, failed_jobs, total_jobs, rate, peer_rate, last_seen
from suspect_runners
join (select family_id, title from families) using (family_id)
where $since is null or last_seen >= $since
order by p_value, runner, family_id;
