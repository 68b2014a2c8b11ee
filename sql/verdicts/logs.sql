-- One row per given job attempt whose text is stored.
--
-- passages: For the attempts in $judged, the lines of each error that a verdict weighs or that the job got over
with covered as (
    select
        document_id,
        list((line_start, line_end, error_line, test_id, format, role) order by line_start) as passages
    from stored.failures
    where (created_at is null or created_at between $first and $last)
        and (role <> 'wrapper' or may_have_failed)
        and document_id in (select unnest($judged::varchar[]))
    group by document_id
)

select document_id, text_id, passages
from stored.documents
left join covered using (document_id)
where (created_at is null or created_at between $first and $last)
    and document_id in (select unnest($document_ids::varchar[]))
    and text_id is not null and text_dropped is not true;
