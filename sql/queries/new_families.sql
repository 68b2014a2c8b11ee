-- Families first seen in the window; with no window, in the last 7 days of the lake's data.
--
-- $since: Start of the window
-- $until: End of the window, excluded
-- $project: Only this project
select
    family_id,
    title,
    min(first_seen) as first_seen,
    sum(incidents)::bigint as incidents,
    list(platform order by platform) as backends
from ranked(since := $since, until := $until, in_project := $project)
where is_new and not is_muted
group by family_id, title
order by 4 desc, family_id;
