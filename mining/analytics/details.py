"""All that `show` tells about one family."""

from mining.analytics import ids, summaries
from mining.analytics.connection import Connection, Row, fetch

# What `family_details` needs of a connection.
VIEWS = (
    *ids.VIEWS,
    *summaries.VIEWS,
    *("ranked", "family_weeks", "family_onsets", "family_flakiness", "suspect_runners", "stored.signatures"),
)

_QUERIES = {
    # The latest failure that explains a job, best of all one that can be reproduced.
    "examples": """
        select
            failure_id, kind, own.project, own.external_id, own.created_at, job_name, runner, url, role, role_reason,
            error_line, error_type, message, frames, test_id, excerpt, backend, gpu_model, gpu_arch, os,
            platform_evidence
        from (
            from own
            order by role <> 'cause', not is_primary, kind <> 'ci_job', created_at desc nulls last, failure_id
            limit 1
        ) as own
        left join (select document_id, url from documents) using (document_id)""",
    "reproductions": """
        select repro_command, test_id, commit, seed, job_name, driver_version, toolkit_version, framework_version
        from own
        where coalesce(repro_command, test_id, commit) is not null
        order by role <> 'cause', kind <> 'ci_job', repro_command is null, created_at desc nulls last,
            not is_primary, failure_id
        limit 1""",
    "roles": "select role, count(*) as failures from own group by role order by failures desc, role",
    "rankings": """
        select platform as backend, * exclude (platform, family_id, title, is_muted)
        from ranked() where family_id = $id order by incidents desc, platform""",
    "hardware": """
        select backend, gpu_model, gpu_arch, os, count(distinct thread_id) as incidents
        from own where internal.is_incident(role, kind, conclusion) group by all order by incidents desc, 1, 2, 3, 4""",
    "weeks": "select * exclude (family_id) from family_weeks where family_id = $id order by project, backend, week",
    "flakiness": """
        select * exclude (family_id) from family_flakiness where family_id = $id order by failed_jobs desc, project""",
    "onsets": """
        select * exclude (family_id) from family_onsets where family_id = $id
        order by failed_jobs desc, onset_at desc, project, job_name, branch""",
    "suspect_runners": """
        select * exclude (family_id) from suspect_runners where family_id = $id order by p_value, runner""",
    "tests": """
        select test_id, count(distinct thread_id) as incidents
        from own where test_id is not null group by test_id order by incidents desc, test_id""",
    "signatures": """
        select
            signature_id, failures, members.hard_key, template, signature_frames, nearest_signature_id, score,
            shared_terms,
            -- A correction, or a change of rules, can put a signature where grouping did not.
            cluster_id <> arg_max(cluster_id, (failures, cluster_id)) over () as is_from_other_cluster
        from (select signature_id, count(*) as failures from own group by signature_id)
        join stored.members using (signature_id)
        left join stored.signatures using (signature_id)
        order by nearest_signature_id is not null, failures desc, signature_id""",
    "retired_ids": "select old_family_id from family_aliases where family_id = $id order by old_family_id",
}
# These need jobs, and are the slow ones.
_OF_JOBS = ("flakiness", "onsets", "suspect_runners")


def family_details(connection: Connection, family_id: str) -> dict[str, list[Row]]:
    """Rows by topic, the most telling first."""
    connection.execute("create or replace temp table own as from failures where family_id = $id", {"id": family_id})
    skipped = () if fetch(connection, "from own where kind = 'ci_job' limit 1") else _OF_JOBS
    return {
        topic: [] if topic in skipped else fetch(connection, query, **({"id": family_id} if "$id" in query else {}))
        for topic, query in _QUERIES.items()
    }
