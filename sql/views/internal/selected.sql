-- The rows of a view, each marked with whether it passes the filters of a ranking. A null filter passes all.
create macro internal.selected(view_name, since, until, in_project, on_branch, at_commit, in_run) as table
select
    *,
    coalesce(
        (since is null or created_at >= since::timestamptz)
        and (until is null or created_at < until::timestamptz)
        and (in_project is null or lower(project) = lower(in_project::varchar))
        and (on_branch is null or branch in (on_branch, 'refs/heads/' || on_branch, 'origin/' || on_branch))
        -- Either may be the shortened one.
        and (
            at_commit is null or starts_with(lower(commit), lower(at_commit::varchar))
            or (length(commit) >= 7 and starts_with(lower(at_commit::varchar), lower(commit)))
        )
        and (in_run is null or run_id = in_run::varchar),
        false
    ) as is_selected
from query_table(view_name);
