-- One row per family in $ids: what its own failures show, as a list for each topic, from a single pass over them.
-- With $since, one row per family and backend, over its incidents from then on, or over all if it has none that late.
with every as materialized (
    select
        hash(family_id, if($since::timestamptz is null, null, backend)) as part,
        family_id, failure_id, document_id, thread_id, kind, created_at, role, is_primary, signature_id, job_name,
        workflow, shard, test_id, step, backend, accelerator, gpu_model, gpu_arch, os, runner, driver_version,
        toolkit_version, framework_version,
        (failure_id, created_at) as sample,
        repro_command is not null as has_command,
        commit is not null as has_commit,
        internal.is_incident(role, kind, conclusion) as counts,
        coalesce(created_at >= $since::timestamptz, false) as is_late
    from internal.failures_of($ids)
    where $since::timestamptz is null or counts
),

own as materialized (from every where is_late or part not in (select part from every where is_late)),

-- Where it was never a cause, its other failures are all there is to count.
counted as materialized (from own where counts or part not in (select part from own where counts)),

parts as (
    select
        part,
        any_value(family_id) as family_id,
        if($since::timestamptz is null, null, any_value(backend)) as backend,
        bool_or(kind = 'ci_job') as in_jobs,
        (bool_or(is_late), count(distinct thread_id)) as size,
        -- The latest failure that explains a job.
        arg_max(
            sample, (role = 'cause', is_primary, kind = 'ci_job', created_at is not null, created_at, failure_id), 1
        ) as examples,
        arg_max(
            sample,
            (role = 'cause', kind = 'ci_job', has_command, created_at is not null, created_at, is_primary, failure_id),
            1
        ) filter (has_command or has_commit or test_id is not null) as reproductions
    from own
    group by part
)

select parts.* exclude (part, size), logs, roles, hardware, jobs, tests, steps, runners, versions, signatures
from parts
left join (
    select part, arg_max(sample, (kind = 'ci_job', created_at is not null, created_at, sample), $logs + 1)[:$logs]
        as logs
    from (
        select part, kind, created_at, arg_max(sample, (is_primary, failure_id)) as sample
        from own where $logs > 0 group by part, document_id, kind, created_at
    )
    group by part
) using (part)
left join (
    select part, list({'role': role, 'failures': n} order by n desc, role) as roles
    from (select part, role, count(*) as n from own group by all) group by part
) using (part)
left join (
    select part, list(struct_insert(item, incidents := n) order by n desc, item) as hardware
    from (
        select part, struct_pack(backend, accelerator, gpu_model, gpu_arch, os) as item, count(distinct thread_id) as n
        from own where counts group by all
    )
    group by part
) using (part)
left join (
    select part, list(struct_insert(item, incidents := n, last_seen := last_seen) order by n desc, item) as jobs
    from (
        select part, struct_pack(job_name, workflow, shard) as item, count(distinct thread_id) as n,
            max(created_at) as last_seen
        from counted where job_name is not null group by all
    )
    group by part
) using (part)
left join (
    select part, list({'test_id': test_id, 'incidents': n} order by n desc, test_id) as tests
    from (select part, test_id, count(distinct thread_id) as n from counted where test_id is not null group by all)
    group by part
) using (part)
left join (
    select part, list({'step': step, 'incidents': n} order by n desc, step) as steps
    from (select part, step, count(distinct thread_id) as n from counted where step is not null group by all)
    group by part
) using (part)
left join (
    select part, list({'runner': runner, 'incidents': n} order by n desc, runner) as runners
    from (select part, runner, count(distinct thread_id) as n from counted where runner is not null group by all)
    group by part
) using (part)
left join (
    select part, list(struct_insert(item, incidents := n) order by n desc, item) as versions
    from (
        select part, struct_pack(framework_version, toolkit_version, driver_version) as item,
            count(distinct thread_id) as n
        from counted where coalesce(framework_version, toolkit_version, driver_version) is not null group by all
    )
    group by part
) using (part)
left join (
    select part, list(item order by item.nearest_signature_id is not null, item.failures desc, item.signature_id)
        as signatures
    from (
        select part, struct_pack(
            signature_id, failures, members.hard_key, template, signature_frames, nearest_signature_id, score,
            shared_terms,
            -- A correction, or a change of rules, can put a signature where grouping did not.
            is_from_other_cluster := cluster_id <> arg_max(cluster_id, (failures, cluster_id)) over (partition by part)
        ) as item
        from (select part, signature_id, count(*) as failures from own group by all)
        join stored.members using (signature_id)
        left join stored.signatures using (signature_id)
    )
    group by part
) using (part)
order by family_id, size desc, backend;
