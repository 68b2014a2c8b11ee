-- Whether a job attempt tested the branch, commit and run that are asked for, in any letter case. A null filter passes all.
create macro internal.is_selected(branch, sha, run_id, on_branch, at_commit, in_run) as
coalesce(
    (on_branch is null or lower(branch) in (
        lower(on_branch::varchar), 'refs/heads/' || lower(on_branch::varchar), 'origin/' || lower(on_branch::varchar)
    ))
    -- Either may be the shortened one.
    and (
        at_commit is null or starts_with(lower(sha), lower(at_commit::varchar))
        or (length(sha) >= 7 and starts_with(lower(at_commit::varchar), lower(sha)))
    )
    and (in_run is null or lower(run_id) = lower(in_run::varchar)),
    false
);
