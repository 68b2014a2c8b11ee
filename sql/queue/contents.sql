-- One row: what the lake holds, to say why a selection is empty.
select
    documents,
    newest_at as newest,
    (select coalesce(list(project order by project), []) from internal.projects) as projects,
    mined,
    mined + unmined as texts
from internal.lake_totals, (select count(*) as mined from stored.diagnoses);
