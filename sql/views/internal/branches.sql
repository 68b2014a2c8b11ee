-- One row per project, event and branch that jobs ran for, saying whether that is the trunk.
-- failmine defines internal.trunk_branches() from the configuration.
create view internal.branches as
with named as (
    select
        project,
        event,
        branch,
        regexp_replace(branch, '^(refs/heads/|refs/remotes/origin/|origin/)', '') as name,
        internal.is_proposal(event, branch) as is_proposal,
        name in ('main', 'master', 'trunk', 'develop', 'default', 'mainline') as is_usual
    from (select distinct project, event, branch from stored.documents where kind = 'ci_job')
),

judged as (
    select
        project,
        event,
        branch,
        case
            when is_proposal then false
            when branch is null then true
            when internal.trunk_branches() <> []
                then list_bool_or([name glob pattern or branch = pattern for pattern in internal.trunk_branches()])
            else is_usual or not bool_or(is_usual and not is_proposal) over (partition by project)
        end as is_trunk
    from named
)

-- Grouped by its key, so that DuckDB drops the join where is_trunk is not asked for.
select project, coalesce(event, '') as event, coalesce(branch, '') as branch, bool_or(is_trunk) as is_trunk
from judged
group by 1, 2, 3;
