-- One row per lane: the finished attempts that share a project, job name and runner labels.
create view internal.lanes as
select
    lane,
    project,
    job_name,
    coalesce(backend, 'unknown') as platform,
    passes,
    bool_or(passes) over (partition by project) as has_rates,
    sources
from (
    select lane, project, job_name, bool_or(not failed) as passes, list(distinct source) as sources
    from internal.attempts
    group by all
)
left join internal.job_platforms on job_key = lane;
