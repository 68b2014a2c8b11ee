-- One row per project, family, job name and trunk branch: where its latest run of failures began.
-- That is its first failure, or a later one that ends a gap far too long for the rate that follows.
--
-- onset_at: When the first bad commit first failed with the family (UTC)
-- last_good_commit: The latest earlier commit that passed; where the job never passes, that failed for another reason
-- first_bad_commit: The commit that the run of failures began at
-- failed_jobs: Attempts that failed with the family, from the onset on
-- url: The first of those attempts
-- driver_before: GPU driver in the job's latest earlier log that names one
-- driver_after: GPU driver in the first bad attempt
-- toolkit_before: CUDA, ROCm or oneAPI version in the job's latest earlier log that names one
-- toolkit_after: That version in the first bad attempt
create view family_onsets as
with attempts as materialized (
    select
        document_id,
        -- One number is far quicker to sort and join by than three texts.
        hash(project, job_name, branch) as line,
        commit,
        created_at,
        failed,
        url,
        driver_version,
        toolkit_version
    from internal.trunk_attempts
    left join (
        select document_id, driver_version, toolkit_version
        from stored.diagnoses
        where driver_version is not null or toolkit_version is not null
    ) using (document_id)
    where created_at is not null
),

causes as materialized (
    select distinct document_id, project, family_id, job_name, branch
    from internal.causes
    where is_trunk
),

-- Commits are in the order that they were first tested, so running an old one again does not make it the latest.
commits as materialized (
    select
        line,
        coalesce(commit, document_id) as tested,
        min(commit) as commit,
        row_number() over (partition by line order by min(created_at), tested) as place,
        if(
            bool_or(bool_or(not failed)) over (partition by line),
            bool_or(not failed),
            bool_or(document_id in (select document_id from causes))
        ) as is_good
    from attempts
    group by line, tested
),

bad_commits as (
    select
        project,
        family_id,
        job_name,
        branch,
        attempts.line,
        place,
        commits.commit,
        count(*) as failed_jobs,
        arg_min({'at': created_at, 'url': url, 'driver': driver_version, 'toolkit': toolkit_version},
            (created_at, document_id)) as first_bad
    from causes
    join attempts using (document_id)
    join commits on commits.line = attempts.line and tested = coalesce(attempts.commit, document_id)
    group by all
),

gaps as (
    select
        *,
        place - lag(place) over (partition by line, family_id order by place) - 1 as gap,
        count(*) over onward as bad_since,
        max(place) over onward - place + 1 as commits_since,
        (sum(failed_jobs) over onward)::bigint as failed_since
    from bad_commits
    window onward as (partition by line, family_id order by place desc)
),

onsets as (
    select *
    from gaps
    where case when gap is null then true when gap >= 5 then internal.fisher(bad_since, commits_since, 0, gap) < 0.0005 end
    qualify place = max(place) over (partition by line, family_id)
)

select
    project,
    family_id,
    job_name,
    branch,
    first_bad.at as onset_at,
    good.commit as last_good_commit,
    onsets.commit as first_bad_commit,
    failed_since as failed_jobs,
    first_bad.url as url,
    drivers.driver_version as driver_before,
    first_bad.driver as driver_after,
    toolkits.toolkit_version as toolkit_before,
    first_bad.toolkit as toolkit_after
from onsets
asof left join (from commits where is_good) as good on good.line = onsets.line and good.place < onsets.place
asof left join (select line, created_at, max(driver_version) as driver_version from attempts
    where driver_version is not null group by all) as drivers
    on drivers.line = onsets.line and drivers.created_at < first_bad.at
asof left join (select line, created_at, max(toolkit_version) as toolkit_version from attempts
    where toolkit_version is not null group by all) as toolkits
    on toolkits.line = onsets.line and toolkits.created_at < first_bad.at;
