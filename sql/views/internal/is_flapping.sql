-- Whether results keep changing between red and green. `results` has the last 50, the oldest first:
-- an X for red and a dot for green.
-- That takes three separate red spells in the last 20 results, or four brief ones in the last 50: two may be two breaks.
-- It is over once the passes since then are at least 10, and three times as many as there used to be from spell to spell.
create macro internal.is_flapping(results) as
(
    internal.red_spells_in(results[-20:], 1) >= 3
    or internal.red_spells_in(results, 1) - internal.red_spells_in(results, 3) >= 4
)
and strlen(results) - strlen(rtrim(results, '.'))
    < greatest(10, 3 * strlen(trim(results, '.')) / (internal.red_spells_in(results, 1) - 1));
