-- One row per family in $ids, report and job that the report links, where either has the family.
select distinct family_id as for_family, report_title, report_url, job_name, job_url, conclusion
from (select *, unnest([hash(report_id), hash(job_id)]) as document from internal.report_jobs)
join internal.hits using (document)
where family_id in (select unnest($ids::varchar[]))
order by all;
