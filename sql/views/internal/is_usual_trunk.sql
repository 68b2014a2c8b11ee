-- Whether a branch has a name that projects give their trunk.
create macro internal.is_usual_trunk(branch) as
regexp_full_match(internal.branch_name(branch), 'main|master|trunk|develop|default|mainline');
