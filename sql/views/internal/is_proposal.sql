-- Whether a job tested a pull or merge request, in any service's words.
create macro internal.is_proposal(event, branch) as
coalesce(regexp_matches(event, '(?i)(pull|merge)[_ -]?request|^(pr|mr|merge_group|merge_train)$'), false)
or coalesce(regexp_matches(branch, '^((refs/)?(pull|merge-requests)/\d+(/|$)|(PR|MR)-\d+$|gh-readonly-queue/)'), false);
