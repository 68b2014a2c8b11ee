-- One row per family in $ids and backend: its place and rate over all time.
select
    family_id as for_family,
    platform as backend,
    if(is_muted, null, row_number() over (partition by platform, is_muted order by place)) as rank,
    all_time.* exclude (platform, place, family_id)
from internal.all_time
join internal.family_notes using (family_id)
qualify list_contains($ids::varchar[], family_id)
order by incidents desc, platform;
