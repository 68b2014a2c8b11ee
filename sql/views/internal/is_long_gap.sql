-- Whether so many commits without a family are too many for its rate after them, or for its rate on both sides.
-- A family that failed every commit on both sides is no flake, and so needs far fewer.
-- gaps is how many were tested.
create macro internal.is_long_gap(gap, bad_since, commits_since, bad_before, commits_before, gaps) as
case
    when bad_since = commits_since and bad_before = commits_before and gap >= if(bad_before < 3, 10, 3) then true
    when gap < 5 then false
    when bad_since > 1 and gaps * internal.fisher(bad_since, commits_since, 0, gap) <= 0.001 then true
    when bad_before < 3 then false
    else gaps * internal.fisher(bad_since + bad_before, commits_since + commits_before, 0, gap) <= 0.001
end;
