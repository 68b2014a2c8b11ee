-- Whether a job tested a pull or merge request, in any service's words. The last four events name the target
-- or default branch whatever they test. Bots push a pull request's commit as ciflow/WORKFLOW/N or pull-request/N.
create macro internal.is_proposal(event, branch) as
coalesce(regexp_matches(event,
    '(?i)(pull|merge)[_ -]?request|^(pr|mr|merge_group|merge_train|patchset-created|issue_comment|workflow_run|repository_dispatch)$'), false)
or coalesce(regexp_matches(branch,
    '^((refs/)?(pull|merge-requests|pull-request)/\d+(/|$)|(PR|MR)-\d+$|refs/changes/\d+/\d+/\d+$|gh-readonly-queue/|ciflow/.+/\d{1,9}$)'), false);
