-- One row per family in an outbreak: a set that began at one commit of a trunk, after a good one, and then failed in
-- the same jobs. Four fifths of the jobs that had either of two families must have had both.
--
-- outbreak_id: Id of the outbreak's leading family, which has failed the most jobs
-- last_good_commit: The earliest of its families' last good commits, so that the range holds for all
-- first_bad_commit: The commit that they began at
-- onset_at: When that commit first failed so (UTC)
-- families: How many families the outbreak has
-- failed_jobs: Trunk attempts that the leading family has failed since
-- compare_url: The page that lists the commits in between, where the job's address shows the repository
create view outbreaks as
-- Only a family that ever shared a job with another can be in one.
with sociable as materialized (
    from internal.hits
    semi join (
        select project, family_id
        from internal.hits
        semi join (select document from internal.hits where is_trunk group by document having count(*) > 1)
            using (document)
    ) using (project, family_id)
    where is_trunk
),

beginnings as materialized (
    select project, family_id, code, onset_at, document, good_document
    from internal.onsets
    join (select distinct project, family_id, document, code from sociable) using (family_id, document)
    left join (select project, family_id, resumed_in from internal.trunk_lulls) using (project, family_id)
    where coalesce(last_at >= resumed_in, true)
    qualify row_number() over (partition by project, family_id order by onset_at, document) = 1
),

together as materialized (
    select beginnings.project, family_id, beginnings.code, list(distinct sociable.document) as failed
    from beginnings
    join sociable using (project, family_id)
    where good_document is not null and created_at >= onset_at
    group by all
),

followers as materialized (
    select project, own.family_id, min((-len(other.failed), other.family_id)) as leader
    from together as own
    join together as other using (project, code)
    where 9 * len(list_intersect(own.failed, other.failed)) >= 4 * (len(own.failed) + len(other.failed))
    group by all
),

members as materialized (
    select project, family_id, leader[2] as outbreak_id, -leader[1] as failed_jobs, onset_at, document, good_document
    from followers
    join beginnings using (project, family_id)
    window outbreak as (partition by project, outbreak_id)
    -- A leader that follows another leads nothing. Two families that met once may have met by chance.
    qualify bool_or(family_id = outbreak_id) over outbreak and count(*) over outbreak >= if(failed_jobs > 1, 2, 3)
),

ends as materialized (
    select hash(document_id) as document, branch, commit, url, created_at
    from stored.documents
    where hash(document_id) in (select unnest([document, good_document]) from members)
),

ranges as (
    select
        project,
        outbreak_id,
        arg_min_null(good.commit, (good.created_at, good.document)) as last_good_commit,
        unnest(min({'onset_at': onset_at, 'first_bad_commit': bad.commit, 'branch': bad.branch, 'url': bad.url})),
        count(*) as families
    from members
    join ends as bad using (document)
    join ends as good on good.document = good_document
    group by project, outbreak_id
)

select
    project,
    outbreak_id,
    family_id,
    last_good_commit,
    first_bad_commit,
    branch,
    ranges.onset_at,
    families,
    failed_jobs,
    internal.compare_url(url, last_good_commit, first_bad_commit) as compare_url
from members
join ranges using (project, outbreak_id);
