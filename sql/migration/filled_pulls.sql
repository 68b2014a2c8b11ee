-- The pulls in format 3. Format 1 read every source oldest first, as is now done for all but CI services.
select * replace (
    coalesce(purpose, if(moves_cursor or source_type = 'files', 'update', 'backfill')) as purpose,
    coalesce(is_ci, false) as is_ci
)
from stored.pulls;
