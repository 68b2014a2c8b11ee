-- One row per project, kind of document and source: how much of it the lake holds, and up to when.
create view internal.holdings as
select
    project,
    kind,
    source,
    count(*) as documents,
    max(created_at) as newest_at,
    -- A date far ahead is a mistake, and must not add centuries of empty weeks.
    max(created_at) filter (epoch(created_at) < epoch(stored_at) + 366 * 86400) as newest_credible_at
from stored.documents
group by all;
