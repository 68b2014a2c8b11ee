-- The rows of ranked() for a table of internal.measured: with the titles and mutes of the moment.
create macro internal.with_ranks(measured_rows) as table
select
    platform,
    if(is_muted, null, row_number() over (partition by platform, is_muted order by place)) as rank,
    family_id,
    title,
    measured.* exclude (platform, place, family_id),
    is_muted
from query_table(measured_rows) as measured
join (select family_id, title, is_muted from internal.family_notes) using (family_id);
