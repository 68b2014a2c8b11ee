-- One row: a digest of all that the derived tables take from the overrides and the pulls.
-- Those tables change with every note and every idle pull, which must not make the derived tables stale.
-- Any pulled week after that of the newest document, $newest, is as good as the next one.
select
    (select sum(hash(each)) from internal.regroupings as each),
    (
        select sum(hash(source, is_files, least(week, internal.week_of($newest::timestamptz) + 7)))
        from internal.pulled_weeks
    ),
    (select sum(hash(each)) from internal.unread_stretches as each);
