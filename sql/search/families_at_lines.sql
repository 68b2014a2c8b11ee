-- One row per document whose given line lies within a failure: that failure's family. Of several, the nearest error wins.
select document_id, arg_min(family_id, (abs(error_line - line), line_end - line_start, failure_id)) as family_id
from internal.placed_failures
join (select unnest($document_ids::varchar[]) as document_id, unnest($lines::bigint[]) as line) using (document_id)
where category <> 'unexplained' and (line between line_start and line_end or line = error_line)
group by document_id;
