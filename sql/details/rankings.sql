-- One row per backend of a family: its place and rate over all time.
select
    platform as backend,
    if(is_muted, null, row_number() over (partition by platform, is_muted order by place)) as rank,
    all_time.* exclude (platform, place, family_id)
from internal.all_time
join internal.family_notes using (family_id)
qualify family_id = $family
order by incidents desc, platform;
