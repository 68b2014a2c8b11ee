-- The rows of internal.hits that pass the filters of a ranking.
create macro internal.selected_hits(since, until, in_project, on_branch, at_commit, in_run, in_job, in_test) as table
from internal.hits
where internal.is_within(created_at, project, since, until, in_project)
    and (coalesce(on_branch::varchar, at_commit::varchar, in_run::varchar, in_job::varchar, in_test::varchar) is null
        or hash(family_id, document) in (
            select hash(family_id, hash(document_id))
            from internal.causes
            where coalesce(on_branch::varchar, at_commit::varchar, in_run::varchar, in_job::varchar,
                in_test::varchar) is not null
                and internal.is_selected(branch, commit, run_id, on_branch, at_commit, in_run)
                and internal.is_job(job_key, in_job)
                and internal.is_test(test_id, in_test)
        )
    );
