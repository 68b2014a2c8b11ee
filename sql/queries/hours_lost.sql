-- What each family costs in job hours. A job with two causes counts for both.
--
-- $since: Start of the window
-- $until: End of the window, excluded
-- $project: Only this project
select family_id, title, round(sum(hours_lost), 2) as hours_lost, sum(failed_jobs)::bigint as failed_jobs
from ranked(since := $since, until := $until, in_project := $project)
where hours_lost is not null and not is_muted
group by family_id, title
order by 3 desc, family_id;
