-- The last 1,000 rows of internal.trunk_commits for each line that has failed with a family.
-- A commit that reached no test says nothing about a test's failure, so tested and tested_since do not count it.
create view internal.latest_commits as
select
    line,
    code,
    place,
    last_place,
    count(*) filter (not stopped_short) over (partition by line order by place desc) - 1 as tested_since,
    count(*) filter (not stopped_short) over (partition by line) as tested
from internal.trunk_commits
join (select line, max(place) as last_place from internal.trunk_commits group by line) using (line)
where place > last_place - 1000 and line in (select distinct line from internal.hits);
