-- Whether a branch has a name that projects give their trunk.
create macro internal.is_usual_trunk(branch) as
internal.branch_name(branch) in ('main', 'master', 'trunk', 'develop', 'default', 'mainline');
