-- One row per family in $ids and backend: its place and rate over all time.
select family_id as for_family, platform as backend, * exclude (platform, family_id, title, is_muted)
from internal.with_ranks('internal.all_time')
where list_contains($ids::varchar[], family_id)
order by incidents desc, platform;
