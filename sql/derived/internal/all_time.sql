-- The rows of internal.measured with no filter.
create view internal.all_time as
from internal.measured('backend', 'incidents', null, null, null, null, null, null, null, null);
