-- How many separate red spells of at least that many runs there are in results, as internal.is_flapping takes them.
create macro internal.red_spells_in(results, runs) as
(strlen(results) + 1 - strlen(replace('.' || results, '.' || repeat('X', runs), ''))) // (runs + 1);
