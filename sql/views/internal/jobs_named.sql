-- The jobs that a text names, each with every job_key that it has had.
-- Within a project, a whole name takes no job whose name only holds it.
create macro internal.jobs_named(text) as table
with fitting as (
    select
        job,
        case
            when shown_name = internal.plain(text) then 1
            when internal.plain(text) in (own_name, name_in_workflow) then 2
            when internal.is_named(shown_name, internal.plain(text)) or own_name glob internal.plain(text) then 3
        end as fit
    from internal.job_titles
    where text is not null
    qualify fit = min(fit) over (partition by project)
)

select job, job_key from internal.job_titles semi join fitting using (job);
