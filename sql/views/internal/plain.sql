-- A name as it is compared: letter case does not count, and a page shows several spaces as one.
create macro internal.plain(name) as trim(regexp_replace(lower(name::varchar), '\s+', ' ', 'g'));
