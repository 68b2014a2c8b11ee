-- One row per post of a report and job that it links. A link to a whole run stands for the run's failed jobs.
--
-- report_id: The post's document_id
-- job_id: The job's document_id
create view internal.report_jobs as
with linked as (
    select document_id, thread_id, url, title, unnest(links) as link from stored.documents where kind = 'report'
),

-- A link to a stage also finds a build that was stored in one piece.
wanted as (
    select *, true as is_exact from linked
    union all
    select * replace (split_part(link, '#', 1) as link), false from linked where '#' in link
),

-- A job has its own address, then its run's.
addressed as (
    select document_id, url, job_name, conclusion, links[1] as own, unnest(links) as link
    from stored.documents
    where kind = 'ci_job'
)

select distinct
    wanted.document_id as report_id,
    wanted.thread_id,
    wanted.url as report_url,
    wanted.title as report_title,
    addressed.document_id as job_id,
    addressed.url as job_url,
    job_name,
    conclusion
from wanted
join addressed using (link)
where link = own or (is_exact and conclusion in ('failure', 'timed_out'));
