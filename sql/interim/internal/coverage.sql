-- One row per project, kind of document and source: the week that its pulls have reached.
-- All of a project's files count as one source, because each export may come under a new name.
create view internal.coverage as
select
    project,
    kind,
    source,
    newest_credible_at as newest_at,
    if(is_files, max(week) over (partition by project, kind, is_files), week) as pulled_week
from internal.holdings
left join internal.pulled_weeks using (source);
