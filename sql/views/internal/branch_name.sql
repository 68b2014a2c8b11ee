-- A branch's name without the prefix that some services put before it.
create macro internal.branch_name(branch) as regexp_replace(branch, '^(refs/heads/|refs/remotes/origin/|origin/)', '');
