-- One row per job_key of a job that has many, because a hash, date or version in its name keeps changing.
-- Values that ran side by side, such as py3.10 and py3.11, are different jobs. So are the two sides of a single upgrade.
-- failmine defines internal.lasting_name() from the configuration.
create view internal.renamed_jobs as
with keys as (
    select
        job_key,
        any_value(project) as project,
        any_value(job_name) as job_name,
        any_value((workflow, shard, list_sort(runner_labels)))::varchar as setting,
        min((created_at, coalesce(commit, run_id))) filter (pull_request is null and created_at is not null) as first_run,
        max((created_at, coalesce(commit, run_id))) filter (pull_request is null and created_at is not null) as last_run
    from stored.documents
    where job_key is not null
    group by job_key
),

cut as materialized (
    select *, regexp_split_to_array(whole, pattern) as words, regexp_extract_all(whole, pattern) as tokens
    from (
        select
            *,
            concat(internal.lasting_name(job_name), setting) as whole,
            -- The parts of a UUID, a time or git's description change together, so each is one token.
            '(?i)' || concat_ws(
                '|',
                '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}',
                '\d{4}[-_/]\d\d[-_/]\d\d(?:[T _]\d\d[:-]\d\d(?:[:-]\d\d)?)?|\d{8}[T_-]\d{4,6}|\d\d?/\d\d?/\d{4}',
                '\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec) \d\d?\b',
                '\d+-g[0-9a-f]{7,}|[0-9a-f]{7,}',
                '\d+(?:\.\d+)+(?:[.-]?(?:dev|rc|post|a|b)\d+)*|\d{4,}|#\d+'
            ) as pattern
        from keys
    )
),

spans as (
    select project, words, place, token, min(first_run) as first_run, max(last_run) as last_run
    from (select *, unnest(tokens) as token, generate_subscripts(tokens, 1) as place from cut where first_run is not null)
    group by all
),

changing as (
    select project, words, list(place) as places
    from (
        select project, words, place
        from (
            select *, max(last_run) over (
                partition by project, words, place order by first_run, token rows between unbounded preceding and 1 preceding
            ) as run_before
            from spans
        )
        group by all
        -- Four digits may be a year or a GPU's model, which changes now and then.
        having count(*) >= case when bool_and(token ~ '\d{4}') then 5 when bool_and(token like '%.%') then 3 else 2 end
        -- An old commit that ran again makes a few of them overlap.
        and count(*) >= 5 * count(*) filter (
            first_run[1] < run_before[1]
            or first_run[2] is not distinct from run_before[2] and epoch(first_run[1]) - epoch(run_before[1]) < 6 * 3600
        )
    )
    group by all
)

select job_key, min(job_key) over same_job as lasting_key
from cut
left join changing using (project, words)
window same_job as (
    partition by project, words, list_transform(tokens, lambda token, place: if(list_contains(places, place), '', token))
)
qualify min((job_name, setting)) over same_job is distinct from max((job_name, setting)) over same_job;
