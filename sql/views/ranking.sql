-- One row per family and backend, over all time.
--
-- rank: Place on its backend, from 1
-- incidents: Failed job attempts and threads
-- failed_jobs: Incidents that are job attempts
-- reports: Incidents that are threads
create view ranking as
select
    backend,
    row_number() over (partition by backend order by count(distinct thread_id) desc, family_id) as rank,
    family_id,
    title,
    count(distinct thread_id) as incidents,
    count(distinct thread_id) filter (kind = 'ci_job') as failed_jobs,
    count(distinct thread_id) filter (kind = 'report') as reports
from internal.causes
join internal.family_notes using (family_id)
where not is_muted
group by backend, family_id, title
order by backend, rank;
