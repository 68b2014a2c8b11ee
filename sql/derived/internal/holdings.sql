-- One row per project, kind of document and source: how much of it the lake holds, and up to when.
create view internal.holdings as
select
    project,
    kind,
    source,
    sum(documents)::bigint as documents,
    max(newest_at) as newest_at,
    max(newest_credible_at) as newest_credible_at
from internal.job_spans
group by all;
