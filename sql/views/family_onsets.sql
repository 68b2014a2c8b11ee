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
with bad_commits as materialized (from internal.bad_commits),

commits as (
    select
        line,
        tested,
        place,
        last_value(if(is_good, tested, null) ignore nulls) over (
            partition by line order by place rows between unbounded preceding and 1 preceding
        ) as last_good
    from (
        select *, if(bool_or(passed) over (partition by line), passed, is_explained) as is_good
        from internal.commits
        left join (select line, tested, true as is_explained from bad_commits group by all) using (line, tested)
    )
),

gaps as (
    select
        *,
        place - lead(place) over onward - 1 as gap,
        count(*) over onward as bad_since,
        max(place) over onward - place + 1 as commits_since,
        (sum(failed_jobs) over onward)::bigint as failed_since,
        count(*) over (onward rows between unbounded preceding and unbounded following) as gaps_tested
    from commits
    join bad_commits using (line, tested)
    window onward as (partition by line, family_id order by place desc)
),

onsets as materialized (
    select
        family_id,
        line,
        arg_max(first_attempt[1], place) as onset_at,
        arg_max(first_attempt[2], place) as document_id,
        arg_max_null(last_good, place) as last_good,
        arg_max(failed_since, place) as failed_jobs
    from gaps
    where case
        when gap is null then true
        when gap >= 5 and bad_since > 1 then gaps_tested * internal.fisher(bad_since, commits_since, 0, gap) <= 0.001
    end
    group by all
),

logs as materialized (
    select document_id, hash(project, job_name, branch) as line, created_at, driver_version, toolkit_version
    from stored.documents
    join (from stored.diagnoses where coalesce(driver_version, toolkit_version) is not null) using (document_id)
),

-- Onsets are sorted in among the logs, so that each sees the latest versions before it.
versions as (
    select
        family_id,
        line,
        last_value(driver_version ignore nulls) over earlier as driver_before,
        last_value(toolkit_version ignore nulls) over earlier as toolkit_before
    from (from logs union all by name select family_id, line, onset_at as created_at from onsets)
    window earlier as (partition by line order by created_at, family_id nulls last, document_id)
    qualify family_id is not null
)

select
    project,
    family_id,
    job_name,
    branch,
    onset_at,
    good.commit as last_good_commit,
    documents.commit as first_bad_commit,
    failed_jobs,
    url,
    driver_before,
    driver_version as driver_after,
    toolkit_before,
    toolkit_version as toolkit_after
from stored.documents
join onsets using (document_id)
join versions using (family_id, line)
left join (select document_id, driver_version, toolkit_version from logs) using (document_id)
left join (select distinct commit from stored.documents) as good on hash(good.commit) = last_good;
