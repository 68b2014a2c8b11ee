-- Families that users report, but that no job has ever shown: gaps in what CI tests.
select family_id, title, is_gpu, reports, backends, first_seen, last_seen
from families
where reports > 0 and not is_muted
    and family_id not in (select family_id from failures where kind = 'ci_job' and family_id is not null)
order by is_gpu desc, reports desc, family_id;
