-- The family that most of the last 10 failures in a list had, the latest winning a tie. Null stands for no cause found.
create macro internal.usual(family_ids) as
nullif(list_mode(list_transform(list_reverse(family_ids[-10:]), lambda id: coalesce(id, ''))), '');
