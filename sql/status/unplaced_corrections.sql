-- One row per correction in force that has no effect, or only part of it, with the reason.
select
    correction_id,
    action,
    corrections.family_id,
    made_by,
    if(
        subject_id is null,
        'it was stopped halfway; repeat it, or run `failmine mine`',
        coalesce(placed.value, 'no failure in the lake belongs to ' || placed.family_id || ' any more')
    ) as reason
from stored.corrections
left join stored.overrides as placed on override_kind = 'correction' and subject_id = correction_id::varchar
where undone_at is null and coalesce(corrections.muted_until > now(), true)
    and (
        subject_id is null
        or placed.value is not null
        or (action <> 'teach' and placed.family_id not in (select family_id from internal.family_totals))
    )
order by correction_id;
