-- One row per family in $ids and reason that the runners of its jobs cannot be compared; null for jobs where they can.
select distinct family_id as for_family, lacks from internal.runner_evidence
join internal.targets using (job)
where family_id in (select unnest($ids::varchar[]))
order by lacks;
