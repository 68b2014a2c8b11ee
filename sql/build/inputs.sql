-- One row: a digest of all that the derived tables take from the overrides and the pulls.
-- Those tables change with every note and every idle pull, which must not make the derived tables stale.
select
    (select sum(hash(each)) from internal.regroupings as each),
    (select sum(hash(each)) from internal.pulled_weeks as each),
    (select sum(hash(each)) from internal.unread_stretches as each);
