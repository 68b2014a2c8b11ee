-- The Monday of a moment's week in UTC. Plain arithmetic, because calendar functions on zoned times are slow.
create macro internal.week_of(moment) as
date '1970-01-05' + 7 * floor((epoch_us(moment) - 345600000000) / 604800000000)::integer;
