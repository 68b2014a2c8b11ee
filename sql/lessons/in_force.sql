-- One row per lesson that has not been undone, oldest first.
select correction_id, made_by, lesson
from stored.corrections
where lesson is not null and undone_at is null
order by correction_id;
