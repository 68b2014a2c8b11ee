-- One row per recent job that an ordinary night brought, and not a first pull, a backfill or the rest of a first pull.
-- Recent is the last 7 days of its project's data, or since the day before checked_at if the alert has been idle longer.
-- A run pulled by name, or an export under a new name, counts where it continues what the project had.
create macro internal.night_jobs(began_at, checked_at) as table
-- A pull's last documents are committed just after it is stamped as finished, so its span lasts until the next begins.
with spans as (
    select own.*, coalesce(later.started_at, 'infinity') as ended_at
    from (select *, coalesce(finished_at, started_at) as busy_until from stored.pulls) as own
    asof left join stored.pulls as later on later.source = own.source and later.started_at > own.busy_until
),

recent as materialized (
    select hash(document_id) as document, project, source, created_at, stored_at, url
    from stored.documents
    join (select project, kind, ends_at from internal.histories) using (project, kind)
    where kind = 'ci_job' and created_at between least(ends_at - interval 168 hours, checked_at - interval 24 hours) and ends_at
),

continuations as (
    select pull_id, project, max(created_at) as continues_from
    from spans
    join stored.documents on kind = 'ci_job' and documents.stored_at < started_at and created_at < started_at
    where started_at > began_at - interval 24 hours and started_at > checked_at - interval 168 hours
        and (purpose = 'request' or purpose = 'first' and source_type = 'files')
    group by all
)

select distinct document, recent.project, created_at, url
from recent
join spans on spans.source = recent.source and recent.stored_at between started_at and ended_at
left join continuations on continuations.pull_id = spans.pull_id and continuations.project = recent.project
left join (select source, min(window_start) as nights_from from stored.pulls where purpose = 'update' group by source) as nightly
    on nightly.source = recent.source
-- A night that ran out of time or quota leaves its older hours to a pull of the past.
where created_at > continues_from
    or started_at > began_at - interval 24 hours and (purpose = 'update' or purpose = 'past' and created_at >= nights_from);
