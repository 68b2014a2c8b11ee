-- One row per source that has stored something: the start of the week that its pulls have reached.
-- Any week after the lake's last is as good as the next one, which keeps an idle lake's derived tables up to date.
create view internal.pulled_weeks as
select
    source,
    bool_and(source_type = 'files') as is_files,
    least(
        internal.week_of(max(least(stored_through, window_end, internal.as_of()))),
        (select internal.week_of(max(created_at)) + 7 from stored.documents)
    ) as week
from stored.pulls
where stored_through is not null
group by source;
