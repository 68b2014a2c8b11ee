-- One row per source that has stored something: the start of the week that its pulls have reached.
create view internal.pulled_weeks as
select
    source,
    bool_and(source_type = 'files') as is_files,
    internal.week_of(max(least(stored_through, window_end, internal.as_of()))) as week
from stored.pulls
where stored_through is not null
group by source;
