-- Whether a change in a family's rate may only be a change in how many failed jobs are explained: the share of
-- blind attempts moved the other way, at least twofold and by at least half as much.
create macro internal.is_masked(change, blind_before, blind_now) as
coalesce(
    (blind_before - blind_now) / change >= 0.5
    and greatest(blind_before, blind_now) >= 2 * least(blind_before, blind_now),
    false
);
