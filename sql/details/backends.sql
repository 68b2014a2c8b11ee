-- One row per family in $ids and backend where it has an incident, the most incidents first.
select family_id, backend, count(distinct incident) as incidents
from internal.hits
where family_id in (select unnest($ids::varchar[]))
group by all
order by incidents desc, backend;
