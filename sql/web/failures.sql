-- One row per failure of a document: the primary one, the other causes, then the rest, each kind in the log's order.
-- Past the limit, those at $line are kept first, and the first of each family before any second one.
--
-- is_runner_up: Whether it is the next best explanation, where the primary one is in doubt
-- total: How many the document has
with own as materialized (from internal.placed_failures where document_id = $document),

kept as (
    select *, count(*) over () as total
    from own
    order by
        not is_primary,
        error_line is distinct from $line::bigint,
        row_number() over (partition by family_id, role order by error_line, failure_id),
        role <> 'cause',
        error_line,
        failure_id
    limit $limit
)

select
    failure_id, family_id, title, category, role, role_reason, is_primary, confidence, line_start, line_end, error_line,
    repeats, error_type, message, test_id, step, process, backend, accelerator, gpu_model, gpu_arch,
    if(role = 'cause', excerpt, null) as excerpt,
    failure_id in (select unnest(runner_up_ids) from own where is_primary) as is_runner_up,
    total
from kept
left join (select family_id, title from internal.family_notes) using (family_id)
order by not is_primary, role <> 'cause', error_line, failure_id;
