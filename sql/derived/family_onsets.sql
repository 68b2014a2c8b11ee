-- One row per project, family, job and trunk branch: where its latest run of failures began, and what changed there.
-- That is its first failure, or the one with which it came back: after a fix, or a gap far too long for its rate.
-- Each _before is from the job's latest log that names it, up to the last good commit, else up to the onset.
-- Machines differ, so a log of the same runner is taken if there is one within a week of that time.
--
-- onset_at: When the first bad commit first failed with the family (UTC)
-- last_good_commit: The latest earlier commit with an exposed attempt that is accounted for, and without the family in any role
-- first_bad_commit: The commit that the run of failures began at
-- failed_jobs: Attempts that failed with the family, from the onset on
-- url: The first of those attempts
-- driver_before: GPU driver before
-- driver_after: GPU driver in the first bad attempt
-- toolkit_before: CUDA, ROCm or oneAPI version before
-- toolkit_after: That version in the first bad attempt
-- framework_before: Framework and its version before
-- framework_after: Those in the first bad attempt
-- image_before: Container image before; the last good attempt's, where its service names one
-- image_after: Container image of the first bad attempt
-- package_changes: Installed packages that differ, as "name old -> new"; null unless logs on both sides list them
-- last_good_at: When the last good commit was tested (UTC)
-- compare_url: The page that lists the commits in between, where the job's address shows the repository
-- backend: The backend of the first bad attempt
-- came_back: Whether the family had been there before, and this is where it came back
-- is_current: False if the family has since gone and come back in other jobs only, so that this onset is of an older episode
create view family_onsets as
with ends as materialized (
    select hash(document_id) as document, project, workflow, job_name, shard, branch, commit, url, runner, image, created_at
    from stored.documents
    where hash(document_id) in (select unnest([document, good_document]) from internal.onsets)
),

setups as materialized (
    select
        hash(document_id) as document,
        hash(internal.job_of(lasting_key, documents.job_key, project), branch) as line,
        runner,
        documents.created_at,
        driver_version as driver,
        toolkit_version as toolkit,
        framework_version as framework,
        coalesce(documents.image, diagnoses.image) as image,
        if(packages is null, null, hash(packages)) as listing
    from stored.documents
    left join internal.renamed_jobs using (job_key)
    join (select line as chosen_line, max(onset_at) as latest_onset from internal.onsets group by line)
        on chosen_line = hash(internal.job_of(lasting_key, documents.job_key, project), branch) and created_at <= latest_onset
    join stored.diagnoses using (document_id)
    where coalesce(driver, toolkit, framework, documents.image, diagnoses.image, listing::varchar) is not null
        and pull_request is null
),

-- A log is in the history of its line, and in that of its runner there.
setups_so_far as materialized (
    select
        history,
        created_at,
        {
            'driver': last_value(driver ignore nulls) over so_far,
            'toolkit': last_value(toolkit ignore nulls) over so_far,
            'framework': last_value(framework ignore nulls) over so_far,
            'image': last_value(image ignore nulls) over so_far,
            'listing': last_value(listing ignore nulls) over so_far
        } as setup
    from (
        select line as history, * from setups
        union all
        select hash(line, runner), * from setups semi join ends using (runner)
    )
    window so_far as (partition by history order by created_at, document)
    qualify lead(created_at) over so_far is distinct from created_at
),

ranges as (
    select
        onsets.*,
        bad.* exclude (document, created_at),
        good.commit as good_commit,
        good.created_at as good_at,
        good.image as good_image,
        least(good.created_at, onset_at - interval 1 microsecond) as before_at
    from internal.onsets as onsets
    join ends as bad using (document)
    left join ends as good on good.document = good_document
),

compared as materialized (
    select
        ranges.*,
        if(epoch(before_at) - epoch(of_runner.created_at) <= 7 * 86400, of_runner.setup, of_line.setup) as earlier
    from ranges
    asof left join setups_so_far as of_line on of_line.history = line and of_line.created_at <= before_at
    asof left join setups_so_far as of_runner on of_runner.history = hash(line, runner) and of_runner.created_at <= before_at
),

listings as materialized (
    select hash(packages) as listing, first(packages) as packages from stored.diagnoses where packages is not null group by all
),

-- Far fewer than the onsets.
differences as (
    select old_listing, new_listing, internal.package_changes(old.packages, new.packages) as package_changes
    from (
        select distinct earlier.listing as old_listing, later.listing as new_listing
        from compared join setups as later using (document)
    )
    join listings as old on old.listing = old_listing
    join listings as new on new.listing = new_listing
)

select
    project,
    family_id,
    job_name,
    branch,
    onset_at,
    good_commit as last_good_commit,
    commit as first_bad_commit,
    failed_jobs,
    url,
    earlier.driver as driver_before,
    later.driver as driver_after,
    earlier.toolkit as toolkit_before,
    later.toolkit as toolkit_after,
    earlier.framework as framework_before,
    later.framework as framework_after,
    coalesce(good_image, earlier.image) as image_before,
    coalesce(compared.image, later.image) as image_after,
    package_changes,
    workflow,
    shard,
    good_at as last_good_at,
    internal.compare_url(url, good_commit, commit) as compare_url,
    backend,
    came_back,
    coalesce(last_at >= resumed_in, true) as is_current
from compared
left join (select project, family_id, resumed_in from internal.trunk_lulls) using (project, family_id)
left join setups as later on later.document = compared.document
left join differences on old_listing = earlier.listing and new_listing = later.listing;
