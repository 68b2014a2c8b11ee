-- Whether results keep changing between red and green. `results` has an X for red and a dot for green, the oldest first.
-- That takes three separate red spells in the last 20 results, or four brief ones in the last 50: two may be two breaks.
-- It is over once the passes since then are at least 10, and three times as many as there used to be from spell to spell.
create macro internal.is_flapping(results) as
(
    len(regexp_extract_all(right(results, 20), 'X+')) >= 3
    or len(list_filter(regexp_extract_all(right(results, 50), 'X+'), lambda spell: length(spell) <= 2)) >= 4
)
and length(results) - length(rtrim(results, '.')) < greatest(
    10, 3 * length(trim(right(results, 50), '.')) / (len(regexp_extract_all(right(results, 50), 'X+')) - 1)
);
